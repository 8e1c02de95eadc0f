import type { Engine } from "../../../core/engine/engine.js";
import type { AgentReading } from "../../../core/engine/view.js";
import type { Finding } from "../../../core/events/finding.js";
import { formatTime } from "../../../core/events/time.js";
import { acrossPages } from "../../store/bounded-reads.js";
import type { StoreTransaction } from "../../store/store.js";
import type { Changes } from "../changes.js";

const FINDINGS_PER_RUN = 1000;

/**
 * Adds to `changes` the incidents that have opened or ended without being among any input's effects. That happens when
 * the engine upgrades its state, or plays a tail under a changed config, and shows between the two readings.
 */
export async function noteUnreportedIncidents(
  transaction: StoreTransaction,
  { agent, view }: Engine,
  [before, after]: [AgentReading, AgentReading],
  changes: Changes,
  now: number,
): Promise<void> {
  const ids = new Set(before.incidents.map(({ id }) => id));
  for (const { id } of after.incidents) if (!ids.delete(id)) ids.add(id);
  for (const { id } of changes.incidents) ids.delete(id);
  if (ids.size === 0) return;
  for (const incident of view.incidents()) {
    if (!ids.delete(incident.id)) continue;
    changes.incidents.add(incident);
    const alarms = [...incident.examples, ...after.openAnomalies.filter((each) => each.incident === incident.id)];
    for (const finding of await storedFindings(transaction, agent, alarms)) {
      const isRewritten = [...changes.findings].some(({ id }) => id === finding.id);
      if (finding.incident === undefined && !isRewritten) changes.findings.add({ ...finding, incident: incident.id });
    }
  }
  for (const { incident } of await transaction.getIncidents(agent, [...ids])) {
    if (incident.state === "resolved") continue;
    changes.incidents.add({ ...incident, state: "resolved", resolved: { how: "withdrawn", time: formatTime(now) } });
  }
}

async function storedFindings(
  transaction: StoreTransaction,
  agent: string,
  alarms: readonly Pick<Finding, "id" | "run">[],
): Promise<Finding[]> {
  const found: Finding[] = [];
  for (const run of new Set(alarms.map(({ run }) => run))) {
    const ofRun = acrossPages(FINDINGS_PER_RUN, (page) => transaction.listFindings({ agent, run, ...page }));
    for await (const finding of ofRun) if (alarms.some(({ id }) => id === finding.id)) found.push(finding);
  }
  return found;
}
