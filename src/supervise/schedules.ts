import { Cron } from "croner";
import { parseDuration } from "../core/events/duration.js";
import { excerpt } from "../core/events/excerpt.js";
import { messageOf } from "../core/events/printable.js";
import type { Schedule, Trigger } from "./definition/definition.js";
import type { Firing } from "./process-record.js";

/** The clock is read at least this often, since a timer stops while the machine sleeps and overflows at 24 days. */
const MAX_WAIT_MS = 60_000;

/** When a schedule is due after `now`, given when it was last due. */
type NextTime = (now: number, last: number) => number | undefined;

/** Tells a process's schedules apart across restarts. One whose place or times have been changed starts afresh. */
export function scheduleName(schedule: Schedule, index: number): string {
  return `${index} ${"cron" in schedule ? `${schedule.cron} ${schedule.timezone ?? ""}` : schedule.interval}`;
}

/**
 * Starts the schedules, and returns a function that stops them. Each goes on from its time in `lastDue`, or else from
 * now. Times that have been missed since then, or are missed during sleep, fire only once.
 */
export function startSchedules(
  schedules: readonly Schedule[],
  fire: (trigger: Trigger, firing: Firing) => void,
  lastDue: Record<string, number> = {},
): () => void {
  const timed = schedules.map((schedule, index) => ({
    name: scheduleName(schedule, index),
    payload: schedule.payload,
    ...("cron" in schedule
      ? { trigger_type: "cron", next: cronTimes(schedule.cron, schedule.timezone) }
      : { trigger_type: "interval", next: intervalTimes(schedule.interval) }),
  }));
  const stops = timed.map(({ name, trigger_type, payload, next }) =>
    repeat(next, lastDue[name] ?? Date.now(), (dueAt) =>
      // The payload is copied, so that a run that changes it does not change the next one's.
      fire({ trigger_type, payload: structuredClone(payload) }, { schedule: name, dueAt }),
    ),
  );
  return () => {
    for (const stop of stops) stop();
  };
}

function cronTimes(pattern: string, timezone?: string): NextTime {
  const cron = new Cron(pattern, { timezone, sloppyRanges: true });
  return (now) => cron.nextRun(new Date(now))?.getTime();
}

function intervalTimes(interval: string | number): NextTime {
  const period = Math.round((parseDuration(interval) ?? 0) * 1000);
  if (period <= 0) throw new RangeError(`The interval "${interval}" is no duration, such as 90s or 10m.`);
  // Counting from the due time instead of the firing time avoids drift.
  return (now, last) => last + period * (Math.floor((now - last) / period) + 1);
}

function repeat(next: NextTime, since: number, fire: (dueAt: number) => void): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const waitFor = (due: number | undefined): void => {
    if (due === undefined) return;
    const wake = (): void => {
      const now = Date.now();
      // The next timer is set before `fire` runs, so `fire` can cancel it, and an error in `fire` does not end the
      // schedule.
      waitFor(now < due ? due : next(now, due));
      // A late firing stands for every time up to now.
      if (now >= due) fire((next(due, due) ?? Infinity) > now ? due : now);
    };
    timer = setTimeout(wake, Math.max(0, Math.min(due - Date.now(), MAX_WAIT_MS)));
  };
  waitFor(next(since, since));
  return () => clearTimeout(timer);
}

/** What is wrong with a cron expression, if anything. */
export function cronMistake(pattern: string): string | undefined {
  const rule = 'must be a cron expression, such as "*/5 * * * *"';
  // Croner would read text with a colon as a date.
  if (pattern.includes(":")) return rule;
  try {
    const now = Date.now();
    return cronTimes(pattern)(now, now) === undefined ? "names a date that never comes" : undefined;
  } catch (error) {
    return `${rule}: ${excerpt(messageOf(error).replace(/^Cron\w*: /, ""))}`;
  }
}

export function isTimezone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
