import type { EventFields, RunSlice } from "../../../core/events/event.js";
import { cacheTokens } from "../model-output.js";
import { type Activity, type Exchange, hasKind } from "./activity.js";
import { defined } from "./defined.js";
import { digest } from "./digest.js";
import { guessCaller } from "./orphans.js";
import { settleLastRequests } from "./requested-calls.js";
import { joinSlices } from "./slice-attributes.js";
import { enclosingWork, isInCountedTotal, lineage, nodeOf, ownerOf, type SpanNode } from "./span-tree.js";
import { emit, emitGap, type Fold, type Origin, type Run } from "./trace-state.js";
import { noteUnseenEnding } from "./unseen-work.js";

const MAX_NESTING = 100;

/** Updates each run's owner, since spans that have come since the last fold may be higher ancestors. */
export function updateOwners(fold: Fold): void {
  const { state, runsByOwner } = fold;
  for (const run of state.runs) {
    run.owner = ownerOf(state.tree, run.owner).id;
    // If two runs have one owner, the later was opened on a guess that proved wrong.
    if (runsByOwner.has(run.owner)) cancelRun(fold, run);
    else runsByOwner.set(run.owner, run);
  }
}

/** The run of a span, opened if this is its first. */
export function runOf(fold: Fold, span: Activity): Run {
  const owner = ownerOf(fold.state.tree, span.id);
  const run = fold.runsByOwner.get(owner.id) ?? openRun(fold, owner, span, 0);
  if (run.session === undefined && span.session !== undefined) run.session = span.session;
  return run;
}

/**
 * A run's id comes from the first span that is folded in it, not from its owner, which may not have come:
 * so it is the same however the trace is divided. `level` counts the runs between this one and that span.
 */
export function runId({ state: { traceId } }: Fold, first: Activity, level: number): string {
  return `${traceId.slice(0, 8)}-${digest(`${traceId}:${first.id}:${level}`, 8)}`;
}

function openRun(fold: Fold, owner: SpanNode, first: Activity, level: number): Run {
  const { runs } = fold.state;
  const parent = owner.kind === "missing" ? guessCaller(fold, first) : runAbove(fold, owner, first, level);
  const ownerSpan = fold.pending.get(owner.id);
  const agentSpan = owner.kind === "agent" ? ownerSpan : undefined;
  const service = (agentSpan ?? first).service;
  const name = agentSpan?.agent ?? (level === 0 ? first.agent : undefined) ?? ownerSpan?.agent;
  const run: Run = defined({
    id: runId(fold, first, level),
    owner: owner.id,
    agent: name ?? service ?? parent?.agent ?? outermostName(fold, first),
    service,
    session: ownerSpan?.session ?? first.session ?? parent?.session,
    asks: [],
    recent: [],
  });
  runs.push(run);
  fold.runsByOwner.set(owner.id, run);
  const origin = { span: first.id, role: `start${level || ""}`, time: (ownerSpan ?? first).start };
  const input = inputOf(fold, owner, first);
  const parentAgent = parent?.agent === run.agent ? undefined : parent?.agent;
  emit(fold, run, origin, {
    type: "run_start",
    ...sliceOfRun(fold, owner, first),
    input,
    hasHistory: firstExchange(fold, owner, first)?.hasHistory,
    parent: parent?.id ?? first.supervisedRun,
    parentAgent,
    span: ownerSpan?.id,
  });
  if (fold.state.isResumed) emitGap(fold, run, first.id, origin.time);
  return run;
}

/** The run's own span counts first. A user is often set only on a span above it, such as that of the web request. */
function sliceOfRun({ state, pending }: Fold, owner: SpanNode, first: Activity): RunSlice | undefined {
  const above = lineage(state.tree, first.id).map(({ id }) => pending.get(id)?.slice);
  return joinSlices([pending.get(owner.id)?.slice, first.slice, ...above]);
}

/** A run that has no name of its own takes that of an agent inside it, and so makes up no other agent. */
function outermostName({ state, pending }: Fold, first: Activity): string | undefined {
  return lineage(state.tree, first.id)
    .map(({ id }) => pending.get(id)?.agent)
    .findLast((name) => name !== undefined);
}

/** Whether a span's run would be opened now without the name that a span above it may bring. */
export function lacksName({ state, runsByOwner }: Fold, span: Activity): boolean {
  if (!span.awaitsName) return false;
  const owner = ownerOf(state.tree, span.id);
  return owner.kind === "missing" && !runsByOwner.has(owner.id);
}

/** The run that an agent span stands in. It is opened here if its own first span is yet to come. */
function runAbove(fold: Fold, owner: SpanNode, first: Activity, level: number): Run | undefined {
  if (owner.parent === undefined) return undefined;
  const above = ownerOf(fold.state.tree, owner.parent);
  const mayOpen = above.kind === "agent" && level < MAX_NESTING;
  return fold.runsByOwner.get(above.id) ?? (mayOpen ? openRun(fold, above, first, level + 1) : undefined);
}

/** The input of the run's outermost span, or else that of its first model call. */
function inputOf(fold: Fold, owner: SpanNode, first: Activity): string | undefined {
  const { tree } = fold.state;
  const isInRun = (span: Activity): boolean => ownerOf(tree, span.id) === owner;
  const outermost = lineage(tree, first.id)
    .flatMap((node) => fold.pending.get(node.id) ?? [])
    .findLast((span) => (hasKind(span, "agent") || hasKind(span, "chain")) && isInRun(span))?.meaning;
  if (outermost && "input" in outermost) return outermost.input;
  return firstExchange(fold, owner, first)?.input;
}

function firstExchange(fold: Fold, owner: SpanNode, first: Activity): Exchange | undefined {
  return [first, ...fold.upcoming()]
    .filter((span) => hasKind(span, "model"))
    .find((span) => ownerOf(fold.state.tree, span.id) === owner && !isNestedModelCall(fold, span))?.meaning;
}

/** Whether a model was called by a tool, a guardrail or a retriever, outside the agent's own conversation. */
export function isNestedModelCall({ state }: Fold, span: Activity): boolean {
  return enclosingWork(state.tree, span.id).some((node) => node.kind !== "model" && node.parent !== undefined);
}

/** Ends a run with the span that owns it. */
export function endRun(fold: Fold, run: Run, span: Activity): void {
  if (run.ended) return;
  const { meaning, outcome, error } = span;
  const time = Math.max(span.end, run.time ?? fold.state.time);
  // An agent's span sums up the calls inside it, so it counts only where none of them was counted.
  if (meaning.kind === "agent" && (fold.state.countedAt ?? -1) < Math.floor(span.start)) {
    const { model, inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = meaning;
    if ((inputTokens || outputTokens) && !isInCountedTotal(fold.state.tree, span.id)) {
      emit(
        fold,
        run,
        { span: span.id, role: "usage", time },
        { type: "model_response", model, inputTokens, ...cacheTokens(cacheReadTokens, cacheWriteTokens), outputTokens },
      );
      fold.state.countedAt = span.start;
      nodeOf(fold.state.tree, span.id).totalCounted = true;
    }
  }
  const status = outcome ?? "ok";
  const stated = "reply" in meaning ? meaning.reply : undefined;
  if (stated?.trim()) {
    settleLastRequests(fold, run, span);
    noteUnseenEnding(fold, run, span.id, time);
  }
  // A run whose last response leaves a tool call to the caller has an unknown reply, not an empty one.
  const reply = status !== "ok" || (run.unfinished && !stated?.trim()) ? stated || undefined : (stated ?? run.reply);
  close(fold, run, { span: span.id, role: "end", time }, { status, reply, error });
}

/** Ends a run whose own end will not come. */
export function cancelRun(fold: Fold, run: Run, at = fold.state.time): void {
  if (run.ended) return;
  const time = Math.max(at, run.time ?? 0);
  close(fold, run, { span: run.owner, role: `cancel-${run.id}`, time }, { status: "cancelled" });
}

function close(fold: Fold, run: Run, origin: Origin, fields: EventFields["run_end"]): void {
  emit(fold, run, origin, { type: "run_end", ...fields });
  // The run's recent calls stay, since a second record of one may still come.
  Object.assign(run, { ended: true, asks: [] });
  delete run.reply;
}
