import type { AnyEvent } from "../../events/event.js";
import { orderTime } from "../event-order.js";
import type { RunState } from "./run-state.js";

/** A clock that has stepped back by up to this much still stamps a run's events in their order. */
const CLOCK_STEP_MS = 60_000;

/** Gives an event without a time that of the receiver's clock, if there is one. */
export function stamped(event: AnyEvent, now: number | undefined, notBefore = 0): AnyEvent {
  if (event.time !== undefined || now === undefined) return event;
  return { ...event, time: notBefore - now <= CLOCK_STEP_MS ? Math.max(now, notBefore) : now };
}

export function noteTime(run: RunState, event: AnyEvent, now: number | undefined): void {
  const { time } = event;
  if (time === undefined) return;
  run.startedAt ??= time;
  run.latestAt = Math.max(run.latestAt ?? 0, orderTime(event) ?? 0);
  run.lastSeenAt = now ?? Math.max(run.lastSeenAt ?? 0, time);
}
