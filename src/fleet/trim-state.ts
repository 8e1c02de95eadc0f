import type { Engine } from "../engine/engine.js";
import { forgetIdleFamilies, MIN_IDLE_FAMILIES } from "../engine/families.js";

const KEPT_ENDED_RUNS = 50;

/** Before a snapshot: lets go of what has expired, and of what the store can tell again. */
export function trimState({ runs, health }: Engine, now: number): void {
  const { ended } = runs.state;
  for (const id of [...ended.keys()].slice(0, -KEPT_ENDED_RUNS)) ended.delete(id);
  forgetIdleFamilies(runs.state, MIN_IDLE_FAMILIES);

  // By the sender's clock, which may be behind ours.
  const { bursts } = health.state.gauges;
  const latest = Math.min(now, [...bursts.values()].at(-1)?.times.at(-1) ?? now);
  const expiry = latest - runs.rules.settings.metrics.toolRepetitionWindow * 1000;
  for (const [key, { times }] of bursts) if ((times.at(-1) ?? 0) < expiry) bursts.delete(key);
}
