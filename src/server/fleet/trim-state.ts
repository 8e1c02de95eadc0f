import { forgetOldBursts } from "../../core/engine/agent/gauges.js";
import type { Engine } from "../../core/engine/engine.js";
import { forgetIdleFamilies, MIN_IDLE_FAMILIES } from "../../core/engine/runs/families.js";

const KEPT_ENDED_RUNS = 50;

/** Before a snapshot: lets go of what has expired, and of what the store can tell again. */
export function trimState({ runs, health }: Engine, now: number): void {
  const { ended } = runs.state;
  for (const id of [...ended.keys()].slice(0, -KEPT_ENDED_RUNS)) ended.delete(id);
  forgetIdleFamilies(runs.state, MIN_IDLE_FAMILIES);
  forgetOldBursts(health.state.gauges, now, runs.rules.settings.metrics);
}
