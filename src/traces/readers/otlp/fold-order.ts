import { type Activity, isWork } from "./activity.js";
import { CLOCK_SLACK_MS } from "./span.js";
import { lineage, type SpanTree } from "./span-tree.js";

/** Chooses between two records of one span, in a way that does not depend on which came first. */
export function fullerRecord(one: Activity, other: Activity): Activity {
  if (one.end !== other.end) return one.end > other.end ? one : other;
  const [a, b] = [JSON.stringify(one), JSON.stringify(other)];
  return (a.length - b.length || compareText(a, b)) >= 0 ? one : other;
}

export function byEnd(a: Activity, b: Activity): number {
  return a.end - b.end || a.start - b.start || compareText(a.id, b.id);
}

/**
 * Orders spans by end time and id, but a span comes after those inside it, so that a run does not end before its work.
 * Only a call that returned while its work went on in the background keeps its own time.
 */
export function foldOrder(tree: SpanTree, spans: Activity[]): Activity[] {
  const turns = new Map(spans.map((span) => [span.id, { span, end: span.end, height: 0 }]));
  for (const { id, end } of spans) {
    for (const [height, node] of lineage(tree, id).entries()) {
      const turn = turns.get(node.id);
      if (!turn || end < turn.end || (end === turn.end && height <= turn.height)) continue;
      const keepsItsTime = isWork(node.kind) && node.parent !== undefined && end > turn.span.end + CLOCK_SLACK_MS;
      if (!keepsItsTime) Object.assign(turn, { end, height });
    }
  }
  return [...turns.values()]
    .sort((a, b) => a.end - b.end || a.height - b.height || byEnd(a.span, b.span))
    .map((turn) => turn.span);
}

export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
