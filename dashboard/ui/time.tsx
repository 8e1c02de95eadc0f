import type { JSX } from "preact";
import { Observable, useObservable } from "../data/observable.js";

const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const TICK_MS = 10_000;

const ticks = new Observable(0);
setInterval(() => ticks.set(ticks.value + 1), TICK_MS);

/** "5m ago", kept current, with the exact time on hover. */
export function Time({ value, exact }: { value: string | undefined; exact?: boolean }): JSX.Element {
  useObservable(ticks);
  const time = Date.parse(value ?? "");
  if (Number.isNaN(time))
    return (
      <span class="faint" title="No time was recorded">
        –
      </span>
    );
  return (
    <time class="numeric" dateTime={value} title={formatExact(time)}>
      {exact ? formatExact(time) : formatAge(time, Date.now())}
    </time>
  );
}

export function formatExact(time: number): string {
  return EXACT.format(time);
}

function formatAge(time: number, now: number): string {
  const minutes = Math.floor(Math.abs(now - time) / 60_000);
  const hours = Math.floor(minutes / 60);
  if (minutes < 1) return "just now";
  if (hours >= 30 * 24) return DAY.format(time);
  let age = `${minutes}m`;
  if (hours >= 1) age = hours < 48 ? `${hours}h` : `${Math.floor(hours / 24)}d`;
  return time > now ? `in ${age}` : `${age} ago`;
}
