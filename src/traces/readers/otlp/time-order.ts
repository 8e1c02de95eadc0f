import { compareText } from "./fold-order.js";
import type { SpanEvent } from "./trace-state.js";

/**
 * Puts each run's events in the order of their times, which is the order in which the engine judges them.
 * Spans are folded when they end, so a call may have begun before events that are out already. Only such an event
 * moves, which keeps the runs of a trace interleaved as they were folded.
 */
export function inTimeOrder(events: readonly SpanEvent[]): SpanEvent[] {
  startBeforeOthers(events);
  const latestOfRun = new Map<string | undefined, string>();
  const placed = events.map((event, position) => {
    // An event without a time stays behind the one before it.
    const time = event.time ?? latestOfRun.get(event.run) ?? "";
    latestOfRun.set(event.run, time);
    return { event, time, position };
  });
  placed.sort((a, b) => compareText(a.time, b.time));
  const nextOfRun = new Map<string | undefined, number>();
  for (const item of placed.toReversed()) {
    item.position = Math.min(item.position, nextOfRun.get(item.event.run) ?? item.position);
    nextOfRun.set(item.event.run, item.position);
  }
  return placed.sort((a, b) => a.position - b.position).map(({ event }) => event);
}

/** A run may seem to start after its work does, if its own span has not come or has another machine's clock. */
function startBeforeOthers(events: readonly SpanEvent[]): void {
  const starts = new Map<string | undefined, SpanEvent>();
  for (const event of events) {
    if (event.type === "run_start") starts.set(event.run, event);
    const start = starts.get(event.run);
    if (start?.time !== undefined && event.time !== undefined && event.time < start.time) start.time = event.time;
  }
}
