import type { Engine } from "../../core/engine/engine.js";
import type { Rules } from "../../core/engine/rules.js";

const HOUR_MS = 3_600_000;
const SCORE_DRIFT_MS = 60_000;
const CUSTOM_TICK_MS = 15_000;

/** The next time at which the mere passing of time can change anything. Quiet agents cost the clock next to nothing. */
export function nextTick({ runs, health }: Engine, now: number): number {
  const { settings, runListeners, agentListeners } = runs.rules;
  const { pause, lastActiveAt = now, scores } = health.state;
  const overdueAt = settings.expectEvery === undefined ? undefined : lastActiveAt + settings.expectEvery * 1000 + 1;
  const isScoreMoving =
    pause !== undefined ||
    (overdueAt ?? Infinity) <= now ||
    scores.downtime.some(([, end]) => end > now - 24 * HOUR_MS);
  const times = [now + (isScoreMoving ? SCORE_DRIFT_MS : HOUR_MS), overdueAt];

  for (const { lastSeenAt = now } of runs.state.open.values()) times.push(lastSeenAt + stallSeconds(runs.rules) * 1000);

  const listeners = [...(runListeners.tick ?? []), ...(agentListeners.tick ?? [])];
  if (listeners.some(({ active }) => !["stalled", "missed_run"].includes(active.detector.id)))
    times.push(now + CUSTOM_TICK_MS);
  return Math.ceil(Math.min(...times.filter((time): time is number => time !== undefined && time > now)));
}

export function stallSeconds({ detectors }: Rules): number {
  return Number(detectors.get("stalled")?.options.after ?? Infinity);
}
