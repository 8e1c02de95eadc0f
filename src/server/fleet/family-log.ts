import type { FamilyLog } from "../../core/engine/replay.js";
import { parentAgentOf } from "../../core/engine/subagents.js";
import { sizeOf } from "../../core/engine/timeline.js";
import type { Finding } from "../../core/events/finding.js";
import type { Entry, Sequenced } from "../store/records.js";
import type { StoreTransaction } from "../store/store.js";
import { entriesOfRun, eventOf } from "./stored-events.js";

// The agent is locked while a family is judged afresh, so a larger one is judged as its events come.
export const MAX_REPLAYED_EVENTS = 20_000;
const MAX_CHARS = 32_000_000;
const MAX_RUNS = 200;
const MAX_FINDINGS_PER_RUN = 1000;

/** All that is stored of a run and the runs below it. Undefined if that is too much. */
export async function readFamilyLog(
  transaction: StoreTransaction,
  agent: string,
  root: string,
): Promise<(FamilyLog & { runs: Set<string> }) | undefined> {
  const runs = new Set([root]);
  const entries: Sequenced<Entry>[] = [];
  const findings: Finding[] = [];
  let chars = 0;
  // A set's loop reaches what is added on the way.
  for (const run of runs) {
    for await (const entry of entriesOfRun(transaction, agent, run)) {
      chars += sizeOf(entry.data);
      if (entries.push(entry) > MAX_REPLAYED_EVENTS || chars > MAX_CHARS) return undefined;
    }
    findings.push(...(await transaction.listFindings({ agent, run, limit: MAX_FINDINGS_PER_RUN })).items);
    const children = await transaction.listRuns({ agent, parent: run, limit: MAX_RUNS });
    for (const child of children.items) if (parentAgentOf(child) === undefined) runs.add(child.run);
    if (runs.size > MAX_RUNS) return undefined;
  }
  return { runs, findings, events: entries.sort((one, other) => one.seq - other.seq).map(eventOf) };
}
