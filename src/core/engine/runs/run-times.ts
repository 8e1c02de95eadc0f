import { type AnyEvent, SUBAGENT_COPY } from "../../events/event.js";
import { orderTime, senderTimeOf } from "../event-order.js";
import type { RunState, RunsState } from "./run-state.js";

/** Gives an event without a time that of the receiver's clock, if there is one, and marks it as stamped. */
export function stamped(event: AnyEvent, now: number | undefined): AnyEvent {
  return event.time !== undefined || now === undefined ? event : { ...event, time: now, timeIsStamped: true };
}

export function noteTime(run: RunState, event: AnyEvent, now: number | undefined): void {
  const { time } = event;
  if (time === undefined) return;
  const ordered = orderTime(event) ?? time;
  run.startedAt ??= time;
  run.latestAt = Math.max(run.latestAt ?? 0, ordered);
  if (event.timeIsStamped !== true) run.latestSenderTime = Math.max(run.latestSenderTime ?? 0, ordered);
  run.lastSeenAt = now ?? Math.max(run.lastSeenAt ?? 0, time);
}

/** Whether the event belongs before one that has been judged, in its own run or in its family. */
export function isOutOfOrder({ open, ended, families }: RunsState, event: AnyEvent): boolean {
  const { run: id, type, parent } = event;
  const time = orderTime(event);
  if (time === undefined || id === undefined || type === "feedback") return false;
  const run = open.get(id);
  if (type !== SUBAGENT_COPY) {
    const stated = senderTimeOf(event) ?? Infinity;
    if (run === undefined && ended.has(id)) return stated <= (ended.get(id)?.latestSenderTime ?? -1);
    if (run && type !== "run_end" && stated < (run.latestSenderTime ?? 0)) return true;
  }
  // The checks of a family count for the reply of the run at its top, so they must be judged in order, and before it.
  const member = type === "run_start" && typeof parent === "string" && !run ? parent : id;
  const root = (open.get(member) ?? ended.get(member))?.root ?? member;
  const check = families.get(root)?.latestCheck;
  const mayCheck = type === "check" || type === "tool_result" || type === "job_end";
  return (
    time <= (ended.get(root)?.latestAt ?? -1) ||
    (mayCheck && check !== undefined && check.run !== id && time < check.time)
  );
}
