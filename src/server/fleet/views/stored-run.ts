import type { Outcome } from "../../../core/engine/arrival.js";
import { Engine } from "../../../core/engine/engine.js";
import { inTimeOrder } from "../../../core/engine/event-order.js";
import { notChecked } from "../../../core/engine/not-checked.js";
import type { Rules } from "../../../core/engine/rules.js";
import { parentAgentOf } from "../../../core/engine/subagents.js";
import { type RunRecord, Timeline, type TimelineEntry, timelineEntry } from "../../../core/engine/timeline.js";
import { SUBAGENT_COPY } from "../../../core/events/event.js";
import { type Finding, VERDICT_RANK } from "../../../core/events/finding.js";
import type { RunDetail } from "../../../guard/client/api.js";
import type { Entry, RunRow } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { MAX_REPLAYED_EVENTS } from "../family-log.js";
import { entriesOfRun, eventOf, shownEntry, wholeJudgement } from "../stored-events.js";

const MAX_FINDINGS = 1000;
const MAX_RUNS_IN_A_REPORT = 200;

export async function findingsOfRun(store: Store, { agent, run }: RunRow): Promise<Finding[]> {
  const { items } = await store.listFindings({ agent, run, limit: MAX_FINDINGS });
  return items.sort((one, other) => (one.step ?? 0) - (other.step ?? 0));
}

/** Its subagents, also those that run under another agent's name. */
export async function childrenOfRun(store: Store, { agent, run }: RunRow): Promise<RunRow[]> {
  // Two queries, since other agents may have any number of runs of their own with the same id.
  const own = await store.listRuns({ agent, parent: run, limit: MAX_RUNS_IN_A_REPORT });
  const all = await store.listRuns({ parent: run, limit: MAX_RUNS_IN_A_REPORT });
  const children = [...own.items, ...all.items.filter((row) => row.agent !== agent)].reverse();
  return children
    .filter((row) => (parentAgentOf(row) ?? row.agent) === agent)
    .sort((one, other) => one.startedAt - other.startedAt);
}

/** A page of a run's timeline. `after` is the cursor that the page before gave. With their facts, masked events replay exactly. */
export async function timelinePage(
  store: Store,
  row: RunRow,
  rules: Rules,
  limit: number,
  after: number | undefined,
  withFacts = false,
): Promise<Pick<RunDetail, "timeline" | "nextCursor">> {
  const found: { cursor: number; entry: Entry; judged: Omit<TimelineEntry, "event"> }[] = [];
  if (row.replayed) {
    // What was stored with its earlier events has the steps of before.
    for await (const { entry, outcome } of foldAgain(store, row, rules)) {
      const judged = timelineEntry(outcome.event, outcome);
      if (judged.step > (after ?? 0) && found.push({ cursor: judged.step, entry, judged }) > limit) break;
    }
  } else {
    const entries = await store.listEntries({
      agent: row.agent,
      run: row.run,
      after,
      limit: limit + 1,
      keep: "oldest",
    });
    for (const entry of entries) found.push({ cursor: entry.seq, entry, judged: wholeJudgement(entry) });
  }
  const timeline = found
    .slice(0, limit)
    .flatMap(({ entry, judged: { step, verdict, given, late, callKey, result } }) => {
      if (entry.type === SUBAGENT_COPY) return [];
      const check = result?.check && { ...result.check, key: undefined };
      const { facts } = entry.data;
      const event = withFacts && facts ? { ...shownEntry(entry), facts } : shownEntry(entry);
      return [{ step, event, verdict, given, late, callKey, result: result && { ...result, check } }];
    });
  return { timeline, nextCursor: found.length > limit ? String(found[limit - 1]?.cursor) : undefined };
}

/** Folding a run again pairs its calls with their results, and numbers its steps. The verdicts are the stored ones. */
async function* foldAgain(store: Store, row: RunRow, rules: Rules): AsyncGenerator<{ entry: Entry; outcome: Outcome }> {
  const engine = new Engine(row.agent, rules);
  const held: Entry[] = [];
  function* release(): Generator<{ entry: Entry; outcome: Outcome }> {
    for (const entry of inTimeOrder(held.splice(0), eventOf)) {
      const outcome = engine.record(eventOf(entry), { isPast: true, runOnly: true });
      yield { entry, outcome: { ...outcome, verdict: wholeJudgement(entry).verdict } };
    }
  }
  for await (const entry of entriesOfRun(store, row.agent, row.run)) {
    if (entry.type !== SUBAGENT_COPY && held.push(entry) >= (row.replayed ? MAX_REPLAYED_EVENTS : 1)) yield* release();
  }
  yield* release();
}

/** A stored run with the runs below it, as a report needs it. Its findings and verdicts are the stored ones. */
export async function storedRun(
  store: Store,
  row: RunRow,
  rulesOf: (agent: string) => Promise<Rules>,
  seen = new Set<string>(),
): Promise<RunRecord> {
  const { agent, run, session, parent, status, verdict, toolCalls, failedToolCalls, tokens, costUsd, startedAt } = row;
  const keyOf = (each: RunRow): string => `${each.agent}\n${each.run}`;
  seen.add(keyOf(row));
  const rules = await rulesOf(agent);
  const timeline = new Timeline();
  let lastSeenAt = startedAt;
  for await (const { outcome } of foldAgain(store, row, rules)) {
    timeline.add(outcome);
    lastSeenAt = Math.max(lastSeenAt, outcome.event.time ?? 0);
  }
  const children: RunRecord[] = [];
  for (const child of await childrenOfRun(store, row)) {
    if (seen.has(keyOf(child)) || seen.size >= MAX_RUNS_IN_A_REPORT) continue;
    children.push(await storedRun(store, child, rulesOf, seen));
  }
  return {
    ...{ agent, run, session, parent, status, verdict, startedAt, lastSeenAt },
    ...{ toolCalls, failedToolCalls, tokens, costUsd, rules, children },
    ...timeline.contents(),
    replayed: status !== "stopped" && VERDICT_RANK[row.given ?? "allow"] < VERDICT_RANK[verdict],
    findings: await findingsOfRun(store, row),
    notChecked: uncheckedIn(row, rules),
  };
}

export function uncheckedIn({ coverage, imported }: RunRow, rules: Rules): RunRecord["notChecked"] {
  return notChecked({ ...coverage, wasTicked: !imported }, rules);
}
