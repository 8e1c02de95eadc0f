import { type Activity, isAgentWork, isWork } from "./activity.js";
import { byEnd, foldOrder } from "./fold-order.js";
import { joinById, joinLogContent } from "./joined-records.js";
import { guessAncestry, isInDoubt } from "./orphans.js";
import { cancelRun, endRun, lacksName, runOf, updateOwners } from "./runs.js";
import { addSpan, nodeOf, reportToParent } from "./span-tree.js";
import { inTimeOrder } from "./time-order.js";
import type { Fold, SpanEvent, TraceState } from "./trace-state.js";
import { endTurn, foldStep } from "./turns.js";
import { emitWork } from "./work-events.js";

/** What a trace's state may hold between folds. */
export const TRACE_BOUNDS = {
  /** By the spans' own clock: how far the trace may move on while a span waits for its ancestors. */
  waitMs: 120_000,
  waitingSpans: 256,
  waitingChars: 2 ** 21,
  knownSpans: 4096,
  runs: 256,
};

const LOOKAHEAD = 32;

/**
 * Folds more spans of one trace into its state, and returns their events. It has no I/O and no clock.
 * Spans may come in any order, and again. `notDue` are spans that have come but are still being held: they
 * name the runs of the others, and must be passed again in every call, until one has them among its `spans`.
 *
 * Folding a trace in instalments, in the order of the spans' ends, puts the same calls into the same runs as
 * folding it at once, because a span whose run is in doubt waits. What cannot be the same:
 * - The first run waits only for a name, or an agent that never ends would never be judged. If its agent span has not come,
 *   it takes its name and input from its first span, and has no `parent`. If that span is a tool's inside a model's
 *   that has not come, the call precedes the response.
 * - A span that has waited beyond `TRACE_BOUNDS` is placed by a guess.
 * - Each run's events are in the order of their times only within one instalment. A span that comes late, or that began
 *   before the last instalment ended, keeps its true times, by which the engine puts its events in their place.
 */
export function foldSpans(state: TraceState, spans: Activity[], notDue: Activity[] = []): SpanEvent[] {
  const fold = advance(state, spans, notDue, true);
  forgetOldest(fold);
  return inTimeOrder(fold.events);
}

/** Folds the waiting spans, and any last ones, without waiting for more. Runs whose end is missing stay open. */
export function flushTrace(state: TraceState, last: Activity[] = []): SpanEvent[] {
  const fold = advance(state, last, [], false);
  // Some coding agents record no end of a turn, which is then taken to be over if the model spoke last.
  for (const run of state.runs.toReversed()) if (run.turn?.last) endTurn(fold, run);
  return inTimeOrder(fold.events);
}

/** Gives up on a trace: folds what waits, and ends the runs that are still open as `cancelled`. */
export function closeIdleTrace(state: TraceState): SpanEvent[] {
  const fold = advance(state, [], [], false);
  for (const run of state.runs.toReversed()) (run.turn ? endTurn : cancelRun)(fold, run);
  return inTimeOrder(fold.events);
}

function advance(state: TraceState, arrived: Activity[], notDue: Activity[], mayWait: boolean): Fold {
  const due = new Set([...state.waiting, ...arrived].map((span) => span.id));
  const pending = joinById(state.tree, [...state.waiting, ...arrived, ...notDue]);
  const latest = [...pending.values()].reduce((time, { id, end }) => (due.has(id) ? Math.max(time, end) : time), 0);
  const hasTime = ({ end }: Activity): boolean => mayWait && latest - end <= TRACE_BOUNDS.waitMs;
  const logs = [...pending.values()].filter(({ isLog, turn }) => isLog && !turn).sort(byEnd);
  const fitting = new Set(logs.slice(mayWait ? overflowOf(logs, due) : logs.length).filter(hasTime));
  const joined = joinLogContent(state.tree, pending, logs, fitting);
  const spans = [...pending.values()].sort(byEnd);
  for (const span of spans) addSpan(state.tree, span);
  const queue = foldOrder(state.tree, spans);
  let next = 0;
  const fold: Fold = {
    state,
    events: [],
    pending,
    pendingOwners: new Set(queue.filter((span) => span.meaning.kind === "agent" || span.parent === undefined)),
    runsByOwner: new Map(),
    upcoming: () => queue.slice(next + 1, next + 1 + LOOKAHEAD),
  };
  updateOwners(fold);
  let overflow = mayWait ? undefined : queue.length;
  for (const span of queue) {
    const isDoubtful = isAgentWork(span.meaning.kind) && isInDoubt(fold, span);
    if (!due.has(span.id) || ((isDoubtful || lacksName(fold, span)) && hasTime(span))) {
      // All that follow wait too, so that the order of events does not depend on the instalments.
      overflow ??= overflowOf(queue, due);
      if (next >= overflow) break;
    }
    if (isDoubtful) guessAncestry(fold, span);
    foldSpan(fold, span);
    next++;
  }
  const unfolded = joined.filter(({ parent = "" }) => !state.tree[parent]?.folded);
  state.waiting = [...queue.slice(next), ...unfolded].filter(({ id }) => due.has(id));
  return fold;
}

function foldSpan(fold: Fold, span: Activity): void {
  const { state } = fold;
  const node = nodeOf(state.tree, span.id);
  if (span.turn) {
    foldStep(fold, span);
  } else {
    const run = isAgentWork(span.meaning.kind) ? runOf(fold, span) : undefined;
    if (run && isWork(node.kind)) emitWork(fold, run, span);
    else reportToParent(state.tree, node);
    const owned = fold.runsByOwner.get(span.id);
    if (owned) endRun(fold, owned, span);
  }
  node.folded = true;
  state.time = Math.max(state.time, span.end);
  fold.pending.delete(span.id);
  fold.pendingOwners.delete(span);
}

/** How many spans at the head of the queue must be folded for the rest to fit into the state. */
function overflowOf(queue: Activity[], due: Set<string>): number {
  let count = 0;
  let chars = 0;
  const lastToGo = queue.findLastIndex((span) => {
    if (!due.has(span.id)) return false;
    chars += JSON.stringify(span).length;
    return ++count > TRACE_BOUNDS.waitingSpans || chars > TRACE_BOUNDS.waitingChars;
  });
  return lastToGo + 1;
}

function forgetOldest(fold: Fold): void {
  const { state } = fold;
  const endedFirst = state.runs.toSorted((a, b) => Number(!a.ended) - Number(!b.ended));
  const dropped = new Set(endedFirst.slice(0, Math.max(0, state.runs.length - TRACE_BOUNDS.runs)));
  state.runs = state.runs.filter((run) => !dropped.has(run));
  for (const run of dropped) cancelRun(fold, run);
  const ids = Object.keys(state.tree);
  const needed = new Set([...state.waiting.map((span) => span.id), ...state.runs.map((run) => run.owner)]);
  const spare = ids.filter((id) => !needed.has(id));
  for (const id of spare.slice(0, Math.max(0, ids.length - TRACE_BOUNDS.knownSpans))) delete state.tree[id];
}
