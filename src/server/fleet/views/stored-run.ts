import type { Outcome } from "../../../core/engine/arrival.js";
import { Engine } from "../../../core/engine/engine.js";
import { inTimeOrder } from "../../../core/engine/event-order.js";
import { notChecked } from "../../../core/engine/not-checked.js";
import type { Rules } from "../../../core/engine/rules.js";
import { parentAgentOf } from "../../../core/engine/subagents.js";
import { type RunRecord, sizeOf, Timeline, type TimelineEntry, timelineEntry } from "../../../core/engine/timeline.js";
import { SUBAGENT_COPY } from "../../../core/events/event.js";
import { type Finding, strongerVerdict } from "../../../core/events/finding.js";
import type { RunDetail } from "../../../guard/client/api.js";
import { MAX_PAGE_SIZE, MAX_REPLAY_SIZE, type Taken, take, takeFromPages } from "../../store/bounded-reads.js";
import type { Entry, RunRow } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { MAX_REPLAYED_EVENTS } from "../family-log.js";
import { storedCost } from "../stored-cost.js";
import { eventOf, shownEntry, wholeJudgement } from "../stored-events.js";

const MAX_FINDINGS = 1000;
const MAX_RUNS_IN_A_REPORT = 200;

export async function findingsOfRun(store: Store, { agent, run }: RunRow): Promise<Taken<Finding>> {
  const found = await takeFromPages(MAX_FINDINGS, MAX_PAGE_SIZE, (page) => store.listFindings({ agent, run, ...page }));
  found.items.sort((one, other) => (one.step ?? 0) - (other.step ?? 0));
  return found;
}

/** Its subagents, also those that run under another agent's name. */
export async function childrenOfRun(store: Store, { agent, run }: RunRow): Promise<Omit<Taken<RunRow>, "size">> {
  // Two queries, since other agents may have any number of runs of their own with the same id.
  const own = await store.listRuns({ agent, parent: run, limit: MAX_RUNS_IN_A_REPORT });
  const all = await store.listRuns({ parent: run, limit: MAX_RUNS_IN_A_REPORT });
  const isChild = (row: RunRow): boolean => (parentAgentOf(row) ?? row.agent) === agent;
  const foreign = all.items.filter((row) => row.agent !== agent && isChild(row));
  const items = [...own.items.filter(isChild), ...foreign]
    .reverse()
    .sort((one, other) => one.startedAt - other.startedAt);
  return { items, truncated: own.next !== undefined || (foreign.length > 0 && all.next !== undefined) };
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
  const { items, truncated } = await take(stepsAfter(store, row, rules, after), limit, MAX_PAGE_SIZE);
  const timeline = items.flatMap(({ entry, judged: { step, verdict, given, late, callKey, result } }) => {
    if (entry.type === SUBAGENT_COPY) return [];
    const check = result?.check && { ...result.check, key: undefined };
    const { facts } = entry.data;
    const event = withFacts && facts ? { ...shownEntry(entry), facts } : shownEntry(entry);
    return [{ step, event, verdict, given, late, callKey, result: result && { ...result, check } }];
  });
  return { timeline, nextCursor: truncated ? String(items.at(-1)?.cursor) : undefined };
}

async function* stepsAfter(
  store: Store,
  row: RunRow,
  rules: Rules,
  after: number | undefined,
): AsyncGenerator<{ cursor: number; entry: Entry; judged: Omit<TimelineEntry, "event"> }> {
  if (row.replayed) {
    // What was stored with its earlier events has the steps of before.
    for await (const { entry, outcome } of foldAgain(store, row, rules)) {
      const { event, ...judged } = timelineEntry(outcome.event, outcome);
      if (judged.step > (after ?? 0)) yield { cursor: judged.step, entry, judged };
    }
    return;
  }
  for await (const entry of store.readEntries({ agent: row.agent, run: row.run, after, keep: "oldest" })) {
    yield { cursor: entry.seq, entry, judged: wholeJudgement(entry) };
  }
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
  let size = 0;
  for await (const entry of store.readEntries({ agent: row.agent, run: row.run, keep: "oldest" })) {
    if (entry.type === SUBAGENT_COPY) continue;
    held.push(entry);
    size += sizeOf(entry);
    if (row.replayed && held.length < MAX_REPLAYED_EVENTS && size < MAX_REPLAY_SIZE) continue;
    size = 0;
    yield* release();
  }
  yield* release();
}

/** What the runs of one report have used up so far. */
export class ReportBudget {
  readonly seen = new Set<string>();
  room = MAX_REPLAY_SIZE;
  /** Subagents, findings or a whole timeline were left out. */
  truncated = false;
}

/** A stored run with the runs below it, as a report needs it. Its findings and verdicts are the stored ones. */
export async function storedRun(
  store: Store,
  row: RunRow,
  rulesOf: (agent: string) => Promise<Rules>,
  budget: ReportBudget,
): Promise<RunRecord> {
  const { agent, run, session, parent, status, verdict, toolCalls, failedToolCalls, tokens, startedAt } = row;
  const keyOf = (each: RunRow): string => `${each.agent}\n${each.run}`;
  const { seen } = budget;
  seen.add(keyOf(row));
  const rules = await rulesOf(agent);
  const timeline = new Timeline();
  const hasRoom = budget.room > 0;
  if (!hasRoom) timeline.release();
  let lastSeenAt = startedAt;
  for await (const { outcome } of foldAgain(store, row, rules)) {
    timeline.add(outcome);
    lastSeenAt = Math.max(lastSeenAt, outcome.event.time ?? 0);
  }
  const findings = await findingsOfRun(store, row);
  const below = await childrenOfRun(store, row);
  budget.room -= timeline.chars + findings.size;
  budget.truncated ||= !hasRoom || findings.truncated || below.truncated;
  const children: RunRecord[] = [];
  for (const child of below.items) {
    if (seen.has(keyOf(child))) continue;
    // Findings matter more than timelines, so they have as much room again.
    if (seen.size >= MAX_RUNS_IN_A_REPORT || budget.room < -MAX_REPLAY_SIZE) budget.truncated = true;
    else children.push(await storedRun(store, child, rulesOf, budget));
  }
  const contents = timeline.contents();
  return {
    ...{ agent, run, session, parent, status, verdict, startedAt, lastSeenAt },
    ...{ toolCalls, failedToolCalls, tokens, ...storedCost(row), rules, children },
    ...contents,
    // A run that release 0.1.0 stored has the verdicts that it got only on its events.
    given: row.given ?? contents.timeline.map(({ given }) => given).reduce(strongerVerdict, "allow"),
    findings: findings.items,
    claims: row.claims,
    notChecked: uncheckedIn(row, rules),
  };
}

export function uncheckedIn({ coverage, imported }: RunRow, rules: Rules): RunRecord["notChecked"] {
  return notChecked({ ...coverage, wasTicked: !imported }, rules);
}
