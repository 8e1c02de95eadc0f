import type { Incident } from "../../core/engine/incidents/incident.js";
import { counted } from "../../core/events/excerpt.js";
import { printable } from "../../core/events/printable.js";
import { describeWaste } from "../../core/events/waste.js";
import { labelled, severityPaint, type Terminal } from "./terminal.js";

export function incidentHeading(
  { agent, severity, title }: Pick<Incident, "agent" | "severity" | "title">,
  terminal: Terminal,
): string {
  const { bold, cyan } = terminal.colors;
  return `${cyan(printable(agent))}  ${severityPaint(terminal, severity)(bold(severity))}  ${bold(printable(title))}`;
}

/** Its detectors, how far it has spread, and when. A total of zero mostly means that nothing was recorded. */
export function incidentFacts(incident: Incident, terminal: Terminal): string[] {
  const { types, runs, sessions, tokens, relapses, firstSeen, lastSeen } = incident;
  const totals = Object.entries({ run: runs, session: sessions, token: tokens, relapse: relapses });
  const facts = {
    detectors: types.join(", "),
    affected: totals.flatMap(([noun, total]) => (total > 0 ? [counted(total, noun)] : [])).join(" · "),
    wasted: describeWaste(incident.waste),
    seen: [...new Set([firstSeen, lastSeen])].filter(Boolean).join(" to "),
  };
  return Object.entries(facts).flatMap(([label, text]) => (text ? [labelled(terminal, label, text)] : []));
}
