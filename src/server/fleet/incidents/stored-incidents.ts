import type { Incident } from "../../../core/engine/incidents/incident.js";
import { sumWaste } from "../../../core/events/waste.js";
import type { IncidentRow } from "../../store/records.js";
import type { StoreTransaction } from "../../store/store.js";

// The engine forgets all but the latest resolved incidents, and counts from nothing when such a one comes back.
// The store remembers, so a row keeps the earlier totals beside the engine's.

/** Rows are replaced and never added to, so writing the same incident twice counts nothing twice. */
export async function writeIncidents(
  transaction: StoreTransaction,
  agent: string,
  incidents: readonly Incident[],
  receivedAt: number,
): Promise<void> {
  const stored = await transaction.getIncidents(agent, [...new Set(incidents.map(({ id }) => id))]);
  const rows = new Map(stored.map((row) => [row.incident.id, row]));
  for (const incident of incidents) {
    const row = rows.get(incident.id);
    const earlier = row && wasForgotten(row.incident, incident) ? totalsOf(wholeIncident(row)) : row?.earlier;
    rows.set(incident.id, { incident, earlier, receivedAt });
  }
  await transaction.saveIncidents([...rows.values()]);
}

export function wholeIncident({ incident, earlier }: IncidentRow): Incident {
  if (earlier === undefined) return incident;
  const whole = {
    ...incident,
    firstSeen: earlier.firstSeen ?? incident.firstSeen,
    waste: sumWaste(earlier.waste, incident.waste),
  };
  for (const key of ["alarms", "runs", "sessions", "tokens", "relapses"] as const) whole[key] += earlier[key];
  return whole;
}

/** An incident that the engine remembers can open again only by counting a relapse. */
function wasForgotten(before: Incident, now: Incident): boolean {
  const hasReopened = now.state !== "resolved" || now.openedAt !== before.openedAt;
  return before.state === "resolved" && hasReopened && now.relapses <= before.relapses;
}

/** Its coming back is a relapse too. */
function totalsOf({ firstSeen, alarms, runs, sessions, tokens, waste, relapses }: Incident): IncidentRow["earlier"] {
  return { firstSeen, alarms, runs, sessions, tokens, waste, relapses: relapses + 1 };
}
