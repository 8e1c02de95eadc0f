import type { Activity } from "./activity.js";
import { CLOCK_SLACK_MS } from "./span.js";
import { lineage, nodeOf, ownerOf, type SpanNode, topOf } from "./span-tree.js";
import type { Fold, Run } from "./trace-state.js";

// A span is exported when it ends, so its ancestors come later or never. A missing ancestor may be a step of a run
// that is open, or another agent. Its spans wait for it, and are placed by a guess if it does not come.

const OWNERS_TRIED = 50;

/** Whether a missing ancestor could still put the span into a known run, or its run under one. */
export function isInDoubt(fold: Fold, span: Activity): boolean {
  const { tree } = fold.state;
  const top = topOf(tree, span.id);
  if (top.kind !== "missing" || lineage(tree, span.id).some((node) => fold.runsByOwner.has(node.id))) return false;
  if (runsWithoutAgentSpan(fold).length > 0) return true;
  return ownerOf(tree, span.id) === top && enclosingOwners(fold, span, top).length > 0;
}

/** Gives up waiting: hangs the span's missing ancestor under the run that it most likely belongs to, if any. */
export function guessAncestry(fold: Fold, span: Activity): void {
  const top = ownerOf(fold.state.tree, span.id);
  if (top.kind !== "missing") return;
  const fits = (host: Activity | Run): boolean =>
    host.service === span.service && (span.agent === undefined || span.agent === (host.agent ?? span.agent));
  const host =
    enclosingOwners(fold, span, top).find(fits)?.id ??
    (isOneStep(fold, span, top) ? runsWithoutAgentSpan(fold).findLast(fits)?.owner : undefined);
  if (host !== undefined) top.parent = host;
}

/**
 * The likely parent of a run whose agent span has not come, as that of a subagent which works for long has not:
 * the latest open run that asked for a tool before this span began, and has done nothing since.
 */
export function guessCaller(fold: Fold, first: Activity): Run | undefined {
  const isSilent = (run: Run): boolean =>
    ![...fold.pending.keys()].some((id) => ownerOf(fold.state.tree, id).id === run.owner);
  return runsWithoutAgentSpan(fold)
    .slice(-OWNERS_TRIED)
    .findLast((run) => run.unfinished && (run.time ?? 0) <= first.start + CLOCK_SLACK_MS && isSilent(run));
}

function runsWithoutAgentSpan({ state }: Fold): Run[] {
  return state.runs.filter((run) => !run.ended && nodeOf(state.tree, run.owner).kind !== "agent");
}

/** The agent and root spans whose times enclose the span, innermost first. Those that descend from `top` are left out. */
function enclosingOwners(fold: Fold, span: Activity, top: SpanNode): Activity[] {
  const found: Activity[] = [];
  let tried = 0;
  for (const owner of fold.pendingOwners) {
    if (tried++ === OWNERS_TRIED) break;
    const encloses = owner.start <= span.start + CLOCK_SLACK_MS && owner.end >= span.end - CLOCK_SLACK_MS;
    if (encloses && topOf(fold.state.tree, owner.id) !== top) found.push(owner);
  }
  return found;
}

/** A missing span with one model call in it is taken for a step. One with several in a row is an agent of its own. */
function isOneStep(fold: Fold, span: Activity, top: SpanNode): boolean {
  const { tree } = fold.state;
  const [first, ...later] = [span, ...fold.upcoming()].filter(
    ({ id, meaning }) => meaning.kind === "model" && ownerOf(tree, id) === top,
  );
  return first === undefined || later.every(({ start }) => start < first.end - CLOCK_SLACK_MS);
}
