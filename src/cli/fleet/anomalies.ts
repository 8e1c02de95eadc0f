import { detectorById } from "../../core/detectors/built-in.js";
import { counted } from "../../core/events/excerpt.js";
import { printable } from "../../core/events/printable.js";
import type { ProcessAnomaly } from "../../guard/client/api.js";
import { paragraph, severityPaint, type Terminal } from "../../traces/reports/terminal.js";
import { EXIT } from "../usage-error.js";
import { askServer, type ServerFlags, show } from "./ask-server.js";
import { ago } from "./status-text.js";

type Listed = { agent: string } & ProcessAnomaly & { advice?: string };

export function anomalies(agent: string | undefined, flags: ServerFlags & { clear?: boolean }): Promise<number> {
  return askServer(flags, agent, async (client) => {
    const processes = agent === undefined ? (await client.listProcesses()).processes : [await client.getProcess(agent)];
    const listed: Listed[] = [];
    let cleared = 0;
    for (const { name } of processes.filter((each) => agent !== undefined || each.health_anomalies > 0)) {
      for (const anomaly of (await client.getAnomalies(name)).anomalies) {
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
    const result = { anomalies: listed, count: listed.length, cleared: flags.clear ? cleared : undefined };
    show(flags, result, (terminal) => render(listed, notes.filter(Boolean).join(" "), terminal));
    return EXIT.clean;
  });
}

/** Lists the oldest first, so that the newest are next to the prompt. Advice is shown once, with a type's newest. */
function render(listed: readonly Listed[], notes: string, terminal: Terminal): string {
  const { bold, cyan, dim, green } = terminal.colors;
  const newest = new Map(listed.map((anomaly) => [anomaly.type, anomaly]));
  const entries = listed.map((anomaly) => {
    const { agent, type, severity, description, timestamp, untimed, run, step, open, advice } = anomaly;
    const when = untimed ? "no time recorded" : `${timestamp} (${ago(timestamp, Date.now())})`;
    const where = [when, run && `run ${run}`, step && `step ${step}`];
    const level = severityPaint(terminal, severity)(bold(severity));
    return [
      `${cyan(printable(agent))}  ${level}  ${bold(printable(type))}  ${open ? "open" : dim("closed")}`,
      paragraph(terminal, description, 2),
      paragraph(terminal, where.filter(Boolean).join(" · "), 2, dim, "where   "),
      advice && newest.get(type) === anomaly && paragraph(terminal, advice, 2, green, "advice  "),
    ]
      .filter(Boolean)
      .join("\n");
  });
  const open = listed.filter((anomaly) => anomaly.open).length;
  const total =
    listed.length === 0 ? "No anomalies." : `${counted(listed.length, "anomaly", "anomalies")}, ${open} open.`;
  return [...entries, paragraph(terminal, `${total} ${notes}`.trim(), 0, bold)].join("\n\n");
}
