import { detectorById } from "../../core/detectors/built-in.js";
import type { Attribution, IncidentState } from "../../core/engine/incidents/incident.js";
import { counted } from "../../core/events/excerpt.js";
import { printable } from "../../core/events/printable.js";
import type { SliceFilter } from "../../core/events/slice-filter.js";
import type { IncidentInfo } from "../../guard/client/incident-api.js";
import type { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { type Cell, labelled, severityPaint, type Terminal, table } from "../../traces/reports/terminal.js";
import { alarmsInSlice } from "../fleet/alarms-in-slice.js";
import { allPages, askServer, type ServerFlags, show } from "../fleet/ask-server.js";
import { ago } from "../fleet/status-text.js";
import { EXIT } from "../usage-error.js";
import { attributionOf } from "./attribution.js";
import { describeState, incidentSummary } from "./incident-summary.js";
import { byPrefix, shortId } from "./short-id.js";

export type ActFlags = ServerFlags & Attribution;

const STATES = { unresolved: ["open", "acknowledged"], all: undefined } as const;
const MAX_ALARMS = 10;

export function list(
  agent: string | undefined,
  flags: ServerFlags & SliceFilter & { state: IncidentState | keyof typeof STATES },
): Promise<number> {
  return askServer(flags, agent, async (client) => {
    // A misspelt name must not read as an agent without incidents.
    if (agent !== undefined) await client.getProcess(agent);
    const state = flags.state === "unresolved" || flags.state === "all" ? STATES[flags.state] : flags.state;
    const inSlice = await alarmsInSlice(client, agent, flags);
    const chosen = inSlice && new Set(inSlice.map(({ incident }) => incident));
    const known = await allPages((page) => client.listIncidents({ agent, state, ...page }));
    const incidents = known.filter(({ id }) => chosen?.has(id) ?? true).reverse();
    const noun = flags.state === "all" ? "incident" : `${flags.state} incident`;
    show(flags, { incidents }, (terminal) =>
      incidents.length === 0
        ? `No ${noun}s.`
        : `${renderList(incidents, terminal)}\n\n${terminal.colors.bold(`${counted(incidents.length, noun)}.`)}`,
    );
    return EXIT.clean;
  });
}

export function showOne(prefix: string, flags: ServerFlags): Promise<number> {
  return askServer(flags, undefined, async (client) => {
    const incident = await findIncident(prefix, client);
    const { id, agent, types, examples } = incident;
    const alarms = (await client.listFindings({ agent, incident: id, limit: MAX_ALARMS })).items.reverse();
    show(flags, { incident, alarms }, (terminal) => {
      const { dim, green } = terminal.colors;
      // The examples outlast the findings that retention deletes.
      const shown = alarms.length > 0 ? alarms : examples;
      const advice = detectorById(types[0] ?? "")?.advice;
      const more = `GET /api/v1/findings?incident=${id} lists all ${counted(incident.alarms, "alarm")}`;
      return [
        ...incidentSummary(incident, terminal),
        ...shown.map(({ type, description, run }) =>
          labelled(terminal, "alarm", `${type}: ${description}${run === undefined ? "" : ` (run ${run})`}`),
        ),
        advice && labelled(terminal, "advice", advice, green),
        alarms.length === MAX_ALARMS && incident.alarms > MAX_ALARMS && labelled(terminal, "more", more, dim),
      ]
        .filter(Boolean)
        .join("\n");
    });
    return EXIT.clean;
  });
}

export function acknowledge(prefix: string, flags: ActFlags): Promise<number> {
  return act("acknowledgeIncident", prefix, flags);
}

export function resolve(prefix: string, flags: ActFlags): Promise<number> {
  return act("resolveIncident", prefix, flags);
}

export async function findIncident(prefix: string, client: OrchestrationClient): Promise<IncidentInfo> {
  return byPrefix(prefix, await allPages((page) => client.listIncidents(page)), "incident", "incidents --state all");
}

/** Says where an incident stands after an act, and whether it stood there before. */
export function describeAct(before: IncidentInfo, after: IncidentInfo): string {
  const verb = describeState(before) === describeState(after) ? "was already" : "is now";
  return printable(`${shortId(after.id)} (${after.agent}: ${after.title}) ${verb} ${describeState(after)}`);
}

function act(method: "acknowledgeIncident" | "resolveIncident", prefix: string, flags: ActFlags): Promise<number> {
  return askServer(flags, undefined, async (client) => {
    const before = await findIncident(prefix, client);
    const after = await client[method](before.id, attributionOf(flags));
    show(flags, after, () => describeAct(before, after));
    return EXIT.clean;
  });
}

function renderList(incidents: readonly IncidentInfo[], terminal: Terminal): string {
  const head = ["id", "agent", "severity", "state", "runs", "last seen", "title"];
  const rows = incidents.map(({ id, agent, severity, state, resolved, silence, runs, lastSeen, title }): Cell[] => [
    shortId(id),
    agent,
    { text: severity, paint: severityPaint(terminal, severity) },
    (resolved?.how === "falseAlarm" ? "false alarm" : state) + (silence ? ", silenced" : ""),
    runs,
    lastSeen === undefined ? "no time" : ago(lastSeen, Date.now()),
    title,
  ]);
  return table([head.map((text) => ({ text, paint: terminal.colors.dim, right: text === "runs" })), ...rows], 0);
}
