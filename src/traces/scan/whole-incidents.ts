import type { Incident } from "../../core/engine/incidents/incident.js";
import { worstOf } from "../../core/engine/incidents/incident-state.js";
import type { Finding } from "../../core/events/finding.js";
import { groupBy } from "../backtest/families.js";

const TOTALS = ["alarms", "runs", "sessions", "tokens", "relapses"] as const;

/**
 * One incident for each id, over all of an agent's findings. `tracked` are the engine's, oldest first, and hold an id
 * twice if its cause came back after the engine had forgotten it.
 */
export function wholeIncidents(tracked: Iterable<Incident>, findings: readonly Finding[]): Incident[] {
  const byId = new Map<string, Incident>();
  for (const incident of tracked) {
    const earlier = byId.get(incident.id);
    byId.set(incident.id, incident);
    if (earlier === undefined) continue;
    for (const total of TOTALS) incident[total] += earlier[total];
    incident.relapses++;
    incident.firstSeen = earlier.firstSeen ?? incident.firstSeen;
  }
  const alarmsOf = groupBy(findings, ({ incident }) => incident);
  for (const incident of byId.values()) {
    const alarms = alarmsOf.get(incident.id) ?? [];
    incident.severity = worstOf(alarms)?.severity ?? incident.severity;
    incident.types = [...new Set([...alarms.map(({ type }) => type), ...incident.types])];
  }
  return [...byId.values()];
}
