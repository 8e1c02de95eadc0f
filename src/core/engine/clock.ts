import type { Levels } from "./fold-event.js";
import { remindAt } from "./incidents/announcing.js";
import { mayEndAt } from "./incidents/recovery.js";
import { endOf } from "./incidents/silences.js";
import type { Rules } from "./rules.js";

const HOUR_MS = 3_600_000;
const SCORE_DRIFT_MS = 60_000;
const CUSTOM_TICK_MS = 15_000;

/** The next time at which the mere passing of time can change anything, so that a quiet agent needs few ticks. */
export function nextTick({ runs, health }: Levels, now: number): number {
  const { settings, runListeners, agentListeners } = runs.rules;
  const { pause, lastActiveAt = now, scores, incidents } = health.state;
  const overdueAt = lastActiveAt + (settings.expectEvery ?? Infinity) * 1000 + 1;
  const isScoreMoving =
    pause !== undefined || overdueAt <= now || scores.downtime.some(([, end]) => end > now - 24 * HOUR_MS);
  let next = now + (isScoreMoving ? SCORE_DRIFT_MS : HOUR_MS);
  const consider = (time: number): void => {
    if (time > now && time < next) next = time;
  };
  consider(overdueAt);
  for (const tracked of incidents.unresolved.values()) {
    consider(mayEndAt(tracked, runs.rules));
    consider(remindAt(tracked, runs.rules));
  }
  for (const silence of incidents.silences) consider(endOf(silence));
  const stallMs = stallSeconds(runs.rules) * 1000;
  for (const { lastSeenAt = now, isPast } of runs.state.open.values()) if (!isPast) consider(lastSeenAt + stallMs);
  const listeners = [...(runListeners.tick ?? []), ...(agentListeners.tick ?? [])];
  if (listeners.some(({ active }) => !["stalled", "missed_run"].includes(active.id))) consider(now + CUSTOM_TICK_MS);
  return Math.ceil(next);
}

/** Moves the last signs of life forward by the outage. What was overdue before it stays so. */
export function forgiveOutage({ runs, health }: Levels, from: number, to: number): void {
  const forgiven = (since: number | undefined, allowedSeconds: number): number | undefined =>
    since === undefined || since >= to || since + allowedSeconds * 1000 < from
      ? since
      : since + to - Math.max(from, since);
  const { expectEvery } = runs.rules.settings;
  if (expectEvery !== undefined) health.state.lastActiveAt = forgiven(health.state.lastActiveAt, expectEvery);
  for (const run of runs.state.open.values()) run.lastSeenAt = forgiven(run.lastSeenAt, stallSeconds(runs.rules));
}

export function stallSeconds({ detectors }: Rules): number {
  return Number(detectors.get("stalled")?.options.after ?? Infinity);
}
