import { type Activity, hasKind, type ModelMeaning } from "./activity.js";
import { defined, filledFrom } from "./defined.js";
import { fullerRecord } from "./fold-order.js";
import type { SpanTree } from "./span-tree.js";

/** One activity for each id that has not been folded, however many records of it there are. */
export function joinById(tree: SpanTree, records: Activity[]): Map<string, Activity> {
  const byId = new Map<string, Activity>();
  for (const record of records) {
    if (tree[record.id]?.folded) continue;
    const earlier = byId.get(record.id);
    const join = record.turn ? joinSteps : fullerRecord;
    byId.set(record.id, earlier ? join(earlier, record) : record);
  }
  return byId;
}

/** A coding agent's log record and spans of one call each have a part of it. The log's arguments are the fuller. */
function joinSteps(one: Activity, other: Activity): Activity {
  const first = one.isLog === other.isLog ? fullerRecord(one, other) : one.isLog ? one : other;
  const second = first === one ? other : one;
  const meaning = filledFrom(first.meaning, second.meaning);
  if (meaning.kind === "tool" && hasKind(first, "tool")) {
    // Facts must stay with the payload that they were worked out from.
    if (first.meaning.args !== undefined) meaning.callFacts = first.meaning.callFacts;
    if (first.meaning.output !== undefined) meaning.resultFacts = first.meaning.resultFacts;
  }
  const times = { start: Math.min(one.start, other.start), end: Math.max(one.end, other.end) };
  return { ...filledFrom(first, second), ...times, turn: { ...second.turn, ...first.turn }, meaning: defined(meaning) };
}

/**
 * Moves the content of GenAI log records into the model spans that they were written in, and takes those records out
 * of `pending`. A record that `mayWait` for its span is taken out too. Any other is left as a model call of its own.
 * Gives the records that were taken out.
 */
export function joinLogContent(
  tree: SpanTree,
  pending: Map<string, Activity>,
  logs: readonly Activity[],
  mayWait: ReadonlySet<Activity>,
): Activity[] {
  const taken: Activity[] = [];
  for (const log of logs) {
    const { parent = "" } = log;
    const span = pending.get(parent);
    const kind = span?.meaning.kind ?? tree[parent]?.kind ?? "missing";
    if (kind === "missing" ? !mayWait.has(log) : kind !== "model") continue;
    if (span && hasKind(span, "model") && hasKind(log, "model")) {
      pending.set(parent, { ...span, meaning: withContent(span.meaning, log.meaning) });
    }
    pending.delete(log.id);
    taken.push(log);
  }
  return taken;
}

/** A call's messages may be spread over requests, of which the later has the person's latest message. */
function withContent(own: ModelMeaning, { isRequest: _isRequest, ...logged }: ModelMeaning): ModelMeaning {
  const results = [...(own.results ?? []), ...(logged.results ?? [])];
  return defined({
    ...filledFrom(own, logged),
    input: logged.input ?? own.input,
    results: own.results && logged.results ? distinct(results) : (own.results ?? logged.results),
  });
}

/** A record that is still held is joined to its waiting span at every fold. */
function distinct<Item>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
