import type { FamilyLog } from "../../core/engine/replay.js";
import { parentAgentOf } from "../../core/engine/subagents.js";
import type { Finding } from "../../core/events/finding.js";
import { MAX_REPLAY_SIZE, take, takeFromPages } from "../store/bounded-reads.js";
import type { Entry, Sequenced } from "../store/records.js";
import type { StoreTransaction } from "../store/store.js";
import { eventOf } from "./stored-events.js";

// The agent is locked while a family is judged afresh, so a larger one is judged as its events come.
export const MAX_REPLAYED_EVENTS = 20_000;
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
  let room = MAX_REPLAY_SIZE;
  // A set's loop reaches what is added on the way.
  for (const run of runs) {
    const own = await take(
      transaction.readEntries({ agent, run, keep: "oldest" }),
      MAX_REPLAYED_EVENTS - entries.length,
      room,
    );
    if (own.truncated) return undefined;
    const found = await takeFromPages(MAX_FINDINGS_PER_RUN, Infinity, (page) =>
      transaction.listFindings({ agent, run, ...page }),
    );
    entries.push(...own.items);
    findings.push(...found.items);
    room -= own.size + found.size;
    const children = await takeFromPages(MAX_RUNS, Infinity, (page) =>
      transaction.listRuns({ agent, parent: run, ...page }),
    );
    for (const child of children.items) if (parentAgentOf(child) === undefined) runs.add(child.run);
    if (runs.size > MAX_RUNS) return undefined;
  }
  return { runs, findings, events: entries.sort((one, other) => one.seq - other.seq).map(eventOf) };
}
