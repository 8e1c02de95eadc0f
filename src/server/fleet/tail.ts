import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import type { Effects } from "../../core/engine/effects.js";
import type { Engine, Outcome } from "../../core/engine/engine.js";
import type { Rules } from "../../core/engine/rules.js";
import { isContent } from "../../core/engine/seal.js";
import type { AnyEvent } from "../../core/events/event.js";
import type { JsonObject } from "../../core/events/json.js";
import type { Entry, Tail } from "../store/records.js";
import { eventOf } from "./stored-events.js";

// A snapshot costs as much as hundreds of events, so most batches write none: the events that they store are enough
// to bring the last one up to date. Whatever cannot be played again exactly takes a snapshot at once.

/** How much of a tail an engine has been through. */
interface TailPlace {
  entries: number;
  ticks: number;
}

/** About 4,500 small events, which take a replica some 50 ms to play. */
const MAX_TAIL_CHARS = 1_000_000;
const MAX_TAIL_TICKS = 50;
/** Retention spares every tail. */
const MAX_TAIL_MS = 600_000;

export function emptyTail(snapshot: string, snapshotChars: number): Tail {
  return { snapshot, snapshotChars, entries: 0, chars: 0, ticks: [] };
}

export function extended(tail: Tail, added: Pick<Tail, "entries" | "chars" | "ticks">, now: number): Tail {
  return {
    snapshot: tail.snapshot,
    snapshotChars: tail.snapshotChars,
    entries: tail.entries + added.entries,
    chars: tail.chars + added.chars,
    ticks: [...tail.ticks, ...added.ticks.map(({ after, time }) => ({ after: tail.entries + after, time }))],
    since: Math.min(tail.since ?? now, now),
  };
}

/** Not so once a snapshot is taken, or if the store has gone back in time, as after a failover. */
export function leadsTo(earlier: Tail, later: Tail): boolean {
  const isNoLonger = earlier.entries <= later.entries && earlier.ticks.length <= later.ticks.length;
  return earlier.snapshot === later.snapshot && isNoLonger;
}

/** A large state is written less often, so that its cost for each event stays the same. */
export function isTooLong({ chars, snapshotChars, ticks, since }: Tail, now: number): boolean {
  const isOld = since !== undefined && Math.abs(now - since) >= MAX_TAIL_MS;
  return isOld || ticks.length > MAX_TAIL_TICKS || chars > Math.max(MAX_TAIL_CHARS, 2 * snapshotChars);
}

/** Silence is measured from when events arrive, so a sender whose clock is behind is not taken for stalled. */
export function foldLive(engine: Engine, event: AnyEvent, arrival: number): Outcome {
  const { state } = engine.health;
  const wasPaused = state.pause !== undefined;
  const known = event.run === undefined ? undefined : engine.runs.state.open.get(event.run);
  if (known) known.lastSeenAt = arrival;
  engine.health.noteActivity(arrival);
  const outcome = engine.record(event);
  if (outcome.run) outcome.run.lastSeenAt = arrival;
  if (state.pause && !wasPaused) state.pause.since = arrival;
  return outcome;
}

/** Whether the stored form does to an engine just what the event did. */
export function playsAlike(event: AnyEvent, stored: JsonObject, outcome: Outcome, rules: Rules): boolean {
  // The engine counts the runs that it names.
  if (event.run === undefined && outcome.step === 1) return false;
  // The built-in detectors know an output only by its facts, which are stored whenever it is masked or cut.
  const isCovered = event.type === "tool_result" && stored.facts !== undefined && hasOnlyBuiltIns(rules);
  for (const name in event) {
    const value = event[name];
    if (value === undefined || value === stored[name] || !isContent(name)) continue;
    if (name !== "output" || !isCovered) return false;
  }
  return true;
}

function hasOnlyBuiltIns({ detectors }: Rules): boolean {
  return [...detectors.values()].every(({ detector }) => BUILT_IN_DETECTORS.includes(detector));
}

/**
 * Plays the rest of a tail, whose `entries` are those after `from`. Any notice takes a snapshot, so a tail has none:
 * if one comes now, the config file has changed since, and it is given back as news.
 */
export function playTail(engine: Engine, { ticks }: Tail, from: TailPlace, entries: readonly Entry[]): Effects[] {
  const played: Effects[] = [];
  let nextTick = from.ticks;
  const tickUpTo = (place: number): void => {
    for (let tick = ticks[nextTick]; tick && tick.after <= place; tick = ticks[++nextTick]) {
      played.push(engine.apply({ command: "tick", time: tick.time }));
    }
  };
  for (const [index, entry] of entries.entries()) {
    tickUpTo(from.entries + index);
    if (entry.kind === "event") played.push(foldLive(engine, eventOf(entry), entry.receivedAt).effects);
  }
  tickUpTo(Number.POSITIVE_INFINITY);
  return played.filter(({ notices }) => notices.length > 0);
}
