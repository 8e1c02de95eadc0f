import type { Activity } from "./activity.js";
import { CLOCK_SLACK_MS } from "./span.js";
import { lineage, nodeOf, ownerOf, type SpanNode, topOf } from "./span-tree.js";
import type { Fold, Run } from "./trace-state.js";

// A span is exported when it ends, so its ancestors come later or never. A missing one may be a mere step of a
// run that is open, or another agent: only its arrival tells.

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

function runsWithoutAgentSpan({ state }: Fold): Run[] {
  return state.runs.filter((run) => !run.ended && nodeOf(state.tree, run.owner).kind !== "agent");
}

/** The agent and root spans that were going on all through the span, innermost first, but for those below `top`. */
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

/** A step asks the model once. What asks again is an agent's loop, whose calls must not mix with another's. */
function isOneStep(fold: Fold, span: Activity, top: SpanNode): boolean {
  const { tree } = fold.state;
  const [first, ...later] = [span, ...fold.upcoming()].filter(
    ({ id, meaning }) => meaning.kind === "model" && ownerOf(tree, id) === top,
  );
  return first === undefined || later.every(({ start }) => start < first.end - CLOCK_SLACK_MS);
}
