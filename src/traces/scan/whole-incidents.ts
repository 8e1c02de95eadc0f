import type { Incident } from "../../core/engine/incidents/incident.js";
import { type Finding, SEVERITY_RANK } from "../../core/events/finding.js";
import { sumWaste } from "../../core/events/waste.js";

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
    incident.waste = sumWaste(earlier.waste, incident.waste);
    incident.relapses++;
    incident.firstSeen = earlier.firstSeen ?? incident.firstSeen;
  }
  for (const { incident: id, type, severity } of findings) {
    const incident = byId.get(id ?? "");
    if (incident === undefined) continue;
    if (SEVERITY_RANK[severity] > SEVERITY_RANK[incident.severity]) incident.severity = severity;
    if (!incident.types.includes(type)) incident.types.push(type);
  }
  return [...byId.values()];
}
