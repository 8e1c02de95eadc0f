import type { RunRecord } from "../../core/engine/timeline.js";
import { formatDuration } from "../../core/events/duration.js";

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function formatElapsed(milliseconds: number): string {
  return milliseconds > 0 && milliseconds < 1000
    ? `${Math.round(milliseconds)}ms`
    : formatDuration(milliseconds / 1000);
}

/** Zero is shown as nothing, because in a trace it mostly means that the amount was not recorded. */
export function unlessZero(amount: number, format: (amount: number) => string = formatCount): string {
  return amount === 0 ? "" : format(amount);
}

export function durationOf({ startedAt, lastSeenAt }: RunRecord): number {
  return startedAt === undefined || lastSeenAt === undefined ? 0 : Math.max(0, lastSeenAt - startedAt);
}
