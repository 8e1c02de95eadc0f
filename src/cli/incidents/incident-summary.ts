import type { Attribution, Resolution } from "../../core/engine/incidents/incident.js";
import type { IncidentInfo } from "../../guard/client/incident-api.js";
import { incidentFacts, incidentHeading } from "../../traces/reports/incident-text.js";
import { labelled, type Terminal } from "../../traces/reports/terminal.js";
import { shortId } from "./short-id.js";

const ENDINGS: Record<Resolution, string> = {
  recovered: "resolved, since the agent recovered",
  expired: "resolved, since it expired",
  person: "resolved",
  falseAlarm: "marked as a false alarm",
  withdrawn: "resolved, since late events showed its alarms to be wrong",
};

/** The lines that say what an incident on a server is, and where it stands. */
export function incidentSummary(incident: IncidentInfo, terminal: Terminal): string[] {
  const { id, silence } = incident;
  const silenced = silence && `until ${silence.until}${signed({ by: silence.by, note: silence.reason })}`;
  return [
    incidentHeading(incident, terminal),
    labelled(terminal, "incident", `${shortId(id)} · ${describeState(incident)}`),
    ...(silenced ? [labelled(terminal, "silenced", silenced)] : []),
    ...incidentFacts(incident, terminal),
  ];
}

export function describeState({ state, acknowledged, resolved }: IncidentInfo): string {
  return resolved ? ENDINGS[resolved.how] + signed(resolved) : state + signed(acknowledged);
}

function signed({ by, note }: Attribution = {}): string {
  return `${by ? ` by ${by}` : ""}${note ? `: ${note}` : ""}`;
}
