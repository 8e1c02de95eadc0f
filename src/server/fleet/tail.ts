import type { Effects } from "../../core/engine/effects.js";
import type { Engine } from "../../core/engine/engine.js";
import type { Entry, Tail } from "../store/records.js";
import { arrivalOf, eventOf } from "./stored-events.js";

// An agent's state is its snapshot with the events since played on it. A snapshot costs as much as hundreds of events,
// so most batches write none.

/** How much of a tail an engine has been through. */
interface TailPlace {
  entries: number;
  ticks: number;
}

/** About 4,500 small events, which take a replica some 50 ms to play. */
const MAX_TAIL_CHARS = 1_000_000;
const MAX_TAIL_TICKS = 50;
/** Retention cannot delete the events of a tail, so no tail may grow old. */
const MAX_TAIL_MS = 600_000;
/** Beyond this, as with thousands of open runs, a snapshot is too dear to take for each anomaly. */
const LARGE_SNAPSHOT_CHARS = 2_000_000;

export function emptyTail(snapshot: string, snapshotChars: number): Tail {
  return { snapshot, snapshotChars, entries: 0, chars: 0, ticks: [] };
}

export function isLarge({ snapshotChars, chars }: Tail): boolean {
  return snapshotChars + chars > LARGE_SNAPSHOT_CHARS;
}

export function extended(
  tail: Tail,
  added: Pick<Tail, "entries" | "chars" | "ticks" | "hasNotices">,
  now: number,
): Tail {
  return {
    ...tail,
    hasNotices: tail.hasNotices ?? added.hasNotices,
    entries: tail.entries + added.entries,
    chars: tail.chars + added.chars,
    ticks: [...tail.ticks, ...added.ticks.map(({ after, time }) => ({ after: tail.entries + after, time }))],
    since: Math.min(tail.since ?? now, now),
  };
}

/** Whether `later` continues `earlier`. It does not after a new snapshot, or if a failover has set the store back. */
export function leadsTo(earlier: Tail, later: Tail): boolean {
  const isNoLonger = earlier.entries <= later.entries && earlier.ticks.length <= later.ticks.length;
  return earlier.snapshot === later.snapshot && isNoLonger;
}

/** A large state is written less often, so that its cost for each event stays the same. */
export function isTooLong({ chars, snapshotChars, ticks, since }: Tail, now: number): boolean {
  const isOld = since !== undefined && Math.abs(now - since) >= MAX_TAIL_MS;
  return isOld || ticks.length > MAX_TAIL_TICKS || chars > Math.max(MAX_TAIL_CHARS, 2 * snapshotChars);
}

/**
 * Plays the rest of a tail, whose `entries` are those after `from`. If that gives notices that the tail never had,
 * the config file has changed since, and they are given back as news.
 */
export function playTail(
  engine: Engine,
  { ticks, hasNotices }: Tail,
  from: TailPlace,
  entries: readonly Entry[],
): Effects[] {
  const played: Effects[] = [];
  let nextTick = from.ticks;
  const tickUpTo = (place: number): void => {
    for (let tick = ticks[nextTick]; tick && tick.after <= place; tick = ticks[++nextTick]) {
      played.push(engine.apply({ command: "tick", time: tick.time }));
    }
  };
  for (const [index, entry] of entries.entries()) {
    tickUpTo(from.entries + index);
    if (entry.kind === "event") played.push(engine.record(eventOf(entry), arrivalOf(entry)).effects);
  }
  tickUpTo(Number.POSITIVE_INFINITY);
  return hasNotices ? [] : played.filter(({ notices }) => notices.length > 0);
}
