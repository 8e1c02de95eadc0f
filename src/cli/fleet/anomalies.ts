import { detectorById } from "../../core/detectors/built-in.js";
import { counted } from "../../core/events/excerpt.js";
import type { SliceFilter } from "../../core/events/slice-filter.js";
import type { ProcessAnomaly } from "../../guard/client/api.js";
import type { IncidentInfo } from "../../guard/client/incident-api.js";
import { groupBy } from "../../traces/backtest/families.js";
import { incidentHeading } from "../../traces/reports/incident-text.js";
import { labelled, paragraph, type Terminal } from "../../traces/reports/terminal.js";
import { incidentSummary } from "../incidents/incident-summary.js";
import { EXIT } from "../usage-error.js";
import { alarmsInSlice } from "./alarms-in-slice.js";
import { allPages, askServer, type ServerFlags, show } from "./ask-server.js";
import { ago } from "./status-text.js";

type Listed = { agent: string } & ProcessAnomaly & { advice?: string };

const MAX_EXAMPLES = 3;

export function anomalies(
  agent: string | undefined,
  flags: ServerFlags & SliceFilter & { clear?: boolean },
): Promise<number> {
  return askServer(flags, agent, async (client) => {
    const processes = agent === undefined ? (await client.listProcesses()).processes : [await client.getProcess(agent)];
    const known = await allPages((page) => client.listIncidents({ agent, ...page }));
    const inSlice = await alarmsInSlice(client, agent, flags);
    const chosen = inSlice && new Set(inSlice.map((alarm) => `${alarm.agent}\n${alarm.id}`));
    const listed: Listed[] = [];
    let cleared = 0;
    for (const { name } of processes.filter((each) => agent !== undefined || each.health_anomalies > 0)) {
      for (const anomaly of (await client.getAnomalies(name)).anomalies) {
        if (chosen && !chosen.has(`${name}\n${anomaly.id}`)) continue;
        listed.push({ agent: name, ...anomaly, advice: detectorById(anomaly.type)?.advice });
      }
      if (flags.clear) cleared += (await client.clearAnomalies(name)).anomalies_cleared;
    }
    listed.sort((one, other) => Date.parse(one.timestamp) - Date.parse(other.timestamp));
    const paused = processes.filter(({ state }) => state === "suspended").map(({ name }) => name);
    const notes = [
      flags.clear && `Cleared ${counted(cleared, "anomaly", "anomalies")}.`,
      paused.length > 0 && `Paused until telltale resume: ${paused.join(", ")}.`,
    ];
    const ids = new Set(listed.map(({ incident }) => incident));
    const incidents = known.filter(({ id }) => ids.has(id));
    const result = { anomalies: listed, incidents, count: listed.length, cleared: flags.clear ? cleared : undefined };
    show(flags, result, (terminal) => render(listed, incidents, notes.filter(Boolean).join(" "), terminal));
    return EXIT.clean;
  });
}

/** One entry for each incident. The oldest come first, so that the newest are next to the prompt, and have the advice. */
function render(
  listed: readonly Listed[],
  incidents: readonly IncidentInfo[],
  notes: string,
  terminal: Terminal,
): string {
  const { bold, green } = terminal.colors;
  const incidentOf = new Map<string | undefined, IncidentInfo>(incidents.map((incident) => [incident.id, incident]));
  const advised = new Set<string>();
  const groups = groupBy(listed.toReversed(), ({ incident, agent, type }) => incident ?? `${type} ${agent}`);
  const entries = [...groups.values()].map((newestFirst) => {
    const first = newestFirst.at(-1) as Listed;
    const advice = !advised.has(first.type) && first.advice;
    advised.add(first.type);
    const incident = incidentOf.get(first.incident);
    const shown = newestFirst.slice(0, MAX_EXAMPLES).reverse();
    const hidden = newestFirst.length - shown.length;
    return [
      ...(incident ? incidentSummary(incident, terminal) : [headingWithoutIncident(first, terminal)]),
      ...shown.map((anomaly) => labelled(terminal, "anomaly", describe(anomaly))),
      advice && labelled(terminal, "advice", advice, green),
      hidden > 0 && labelled(terminal, "more", `--format json lists all ${newestFirst.length}`, terminal.colors.dim),
    ]
      .filter(Boolean)
      .join("\n");
  });
  const open = listed.filter((anomaly) => anomaly.open).length;
  const total = `${counted(listed.length, "anomaly", "anomalies")} in ${counted(groups.size, "incident")}, ${open} open.`;
  const summary = paragraph(terminal, `${listed.length === 0 ? "No anomalies." : total} ${notes}`.trim(), 0, bold);
  return [...entries.reverse(), summary].join("\n\n");
}

/** For anomalies that have outlasted their incident's record, or are older than incidents. */
function headingWithoutIncident({ agent, severity, type }: Listed, terminal: Terminal): string {
  return incidentHeading({ agent, severity, title: type }, terminal);
}

function describe({ type, description, timestamp, untimed, run, step }: Listed): string {
  const where = [
    untimed ? "no time recorded" : ago(timestamp, Date.now()),
    run && `run ${run}`,
    step && `step ${step}`,
  ];
  return `${type}: ${description} (${where.filter(Boolean).join(" · ")})`;
}
