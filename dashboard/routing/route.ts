export type Place =
  | { view: "fleet" | "incidents" | "findings" | "unknown" }
  | { view: "incident"; id: string }
  | { view: "agent"; agent: string }
  | { view: "session"; agent: string; session: string }
  | { view: "run"; agent: string; run: string };

export type Route = Place & { path: string; query: URLSearchParams };

/** What is undefined or empty is left out of the URL. */
export type Query = Record<string, string | number | readonly string[] | undefined>;

export function parseRoute(hash: string): Route {
  const [, path = "", search] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { ...placeAt(path), path: path || "/", query: new URLSearchParams(search) };
}

function placeAt(path: string): Place {
  if (path === "" || path === "/") return { view: "fleet" };
  if (/^\/findings\/?$/.test(path)) return { view: "findings" };
  const incidents = /^\/incidents(?:\/([\w-]+))?\/?$/.exec(path);
  if (incidents) return incidents[1] ? { view: "incident", id: incidents[1] } : { view: "incidents" };
  const [, agent, kind, id] = /^\/agents\/([^/]+)(?:\/(runs|sessions)\/([^/]+))?\/?$/.exec(path) ?? [];
  if (agent === undefined) return { view: "unknown" };
  try {
    if (id === undefined) return { view: "agent", agent: decodeURIComponent(agent) };
    if (kind === "sessions")
      return { view: "session", agent: decodeURIComponent(agent), session: decodeURIComponent(id) };
    return { view: "run", agent: decodeURIComponent(agent), run: decodeURIComponent(id) };
  } catch {
    return { view: "unknown" };
  }
}

export function hrefOf(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value = ""]) =>
    [value].flat().map((each) => [name, String(each)]),
  );
  const search = String(new URLSearchParams(pairs.filter(([, value]) => value !== "")));
  return `#${path}${search && `?${search.replaceAll("%2C", ",")}`}`;
}

export function fleetHref(query?: Query): string {
  return hrefOf("/", query);
}

export function incidentsHref(query?: Query): string {
  return hrefOf("/incidents", query);
}

export function incidentHref(id: string): string {
  return hrefOf(`/incidents/${encoded(id)}`);
}

export function findingsHref(query?: Query): string {
  return hrefOf("/findings", query);
}

export function agentHref(agent: string, query?: Query): string {
  return hrefOf(`/agents/${encoded(agent)}`, query);
}

export function runHref(agent: string, run: string, query?: Query): string {
  return hrefOf(`/agents/${encoded(agent)}/runs/${encoded(run)}`, query);
}

export function sessionHref(agent: string, session: string): string {
  return hrefOf(`/agents/${encoded(agent)}/sessions/${encoded(session)}`);
}

/** The finding's step; or its agent, if it is about a run that never started. */
export function findingHref(finding: { agent: string; id: string; run?: string; step?: number }): string {
  const { agent, id, run, step } = finding;
  return run === undefined ? agentHref(agent) : runHref(agent, run, { finding: id, step });
}

/** Half a surrogate pair would throw. */
function encoded(name: string): string {
  return encodeURIComponent(name.replace(/\p{Surrogate}/gu, "\ufffd"));
}

/** The values of a parameter that takes several. */
export function listIn(query: URLSearchParams, name: string): string[] {
  return query
    .getAll(name)
    .flatMap((value) => value.split(","))
    .filter(Boolean);
}

/** Such a parameter with one value added, or taken out if it was there. */
export function toggled(values: readonly string[], value: string): string {
  return (values.includes(value) ? values.filter((each) => each !== value) : [...values, value]).join(",");
}
