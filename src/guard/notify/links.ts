import { isObject } from "../../core/events/json.js";
import type { NoticeRecord } from "./records.js";
import { TEST_EVENT } from "./wording.js";

/** The fragment of the dashboard's URL that shows a finding: on its step, or with its agent if it has no run. */
export function viewOf(agent: string, finding?: { id?: unknown; run?: unknown }): string {
  const { id, run } = finding ?? {};
  const page = `#/agents/${encoded(agent)}`;
  if (typeof run !== "string" || typeof id !== "string") return page;
  return `${page}/runs/${encoded(run)}?finding=${encoded(id)}`;
}

export function viewOfIncident(id: string): string {
  return `#/incidents/${encoded(id)}`;
}

/** The most exact view of what a notice is about. */
export function viewOfNotice({ type, agent, data }: NoticeRecord): string {
  if (type === TEST_EVENT) return "";
  if (type.startsWith("incident.") && isObject(data)) return viewOfIncident(String(data.id));
  const isFinding = type === "health.anomaly" || type === "health.escalated";
  return viewOf(agent, isFinding && isObject(data) ? data : undefined);
}

/** `server` is where people reach the server, if that is known. Its path is kept, for a server behind a proxy. */
export function linkTo(server: string | undefined, view: string): string | undefined {
  if (server === undefined || !URL.canParse(server)) return undefined;
  // A user and password must not go out with a message. The page's assets are relative to the closing slash.
  const { origin, pathname } = new URL(server);
  return `${origin}${pathname.replace(/\/?$/, "/")}${view}`;
}

/** `encodeURIComponent` throws on half a surrogate pair, which an agent's name may hold. */
function encoded(name: string): string {
  return encodeURIComponent(name.replace(/\p{Surrogate}/gu, "\ufffd"));
}
