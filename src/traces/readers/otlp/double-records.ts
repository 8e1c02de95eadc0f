import type { Activity, ModelMeaning, ToolMeaning } from "./activity.js";
import { defined, filledFrom } from "./defined.js";
import { enclosingWork, nodeOf } from "./span-tree.js";
import type { CountedCall, Fold, Run } from "./trace-state.js";

// A framework and its model client are often both instrumented, so that one call has two spans.

const CALLS_REMEMBERED = 32;

/**
 * Merges nested spans that record one call. The innermost ends first, so it is given with its gaps filled from those
 * around it, and each of those then gives undefined.
 */
export function mergeNestedRecords<Means extends ModelMeaning | ToolMeaning>(
  fold: Fold,
  span: Activity<Means>,
): Activity<Means> | undefined {
  const node = nodeOf(fold.state.tree, span.id);
  const work = node.work ?? "";
  if (node.wraps?.includes(work)) return undefined;
  let whole = span;
  for (const wrapper of enclosingWork(fold.state.tree, span.id)) {
    if (wrapper.work !== work) break;
    if (wrapper.given && !wrapper.wraps?.includes(work)) return undefined;
    const outer = fold.pending.get(wrapper.id);
    // A failed attempt is not filled from a span that succeeded, which may hold the result of a retry.
    if (outer === undefined || wrapper.lent || (span.outcome === "error" && outer.outcome !== "error")) continue;
    wrapper.lent = true;
    whole = { ...whole, meaning: filledFrom(whole.meaning, outer.meaning) };
    if (span.meaning.kind === "tool" && outer.outcome === "error") {
      // The result is now the error, so it needs the facts of the span that the error is from.
      const { meaning } = whole.error === undefined ? outer : whole;
      const resultFacts = meaning.kind === "tool" ? meaning.resultFacts : undefined;
      whole = {
        ...whole,
        meaning: { ...whole.meaning, resultFacts },
        outcome: "error",
        error: whole.error ?? outer.error,
      };
    }
  }
  return whole;
}

/** Whether another source has recorded the same call at the same time. A source's second record is a second call. */
export function isSecondRecord(run: Run, { start, end, id, print, sources }: CountedCall): boolean {
  const twin = run.recent.find(
    (other) =>
      other.start <= end &&
      start <= other.end &&
      ((id !== undefined && id === other.id) || (print !== undefined && print === other.print)) &&
      !sources.some((source) => other.sources.includes(source)),
  );
  twin?.sources.push(...sources);
  return twin !== undefined;
}

export function rememberCall(run: Run, counted: CountedCall): void {
  run.recent.push(defined(counted));
  if (run.recent.length > CALLS_REMEMBERED) run.recent.shift();
}
