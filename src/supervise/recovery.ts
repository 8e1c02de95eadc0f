import type { CheckedProcess } from "./definition/definition.js";
import type { ProcessHost } from "./host.js";
import { backOff } from "./timing.js";

/** An automatic restart. */
export interface Recovery {
  /** The counter in the process's record that this restart raises. */
  counter: "restarts" | "heals";
  seconds: number;
  reason: string;
}

const FIRST_RESTART_SECONDS = 1;
const LONGEST_RESTART_SECONDS = 60;
const LONGEST_HEALING_SECONDS = 3600;

/** The restart that the process's state calls for now, if any. */
export function recoveryFor(process: CheckedProcess, { record, guard, band }: ProcessHost): Recovery | undefined {
  const { phase, restarts, heals } = record;
  if (phase === "failed" && process.restartPolicy === "on_failure" && restarts < process.maxRestarts) {
    return {
      counter: "restarts",
      seconds: backOff(restarts, FIRST_RESTART_SECONDS, LONGEST_RESTART_SECONDS),
      reason: `restart ${restarts + 1} of ${process.maxRestarts} after a failure`,
    };
  }
  const { enabled, maxRestarts, backoff } = guard.settings.selfHealing;
  const isActive = (phase === "running" || phase === "failed") && guard.pauseReason === undefined;
  if (!enabled || band !== "critical" || !isActive || heals >= maxRestarts) return undefined;
  return {
    counter: "heals",
    seconds: backOff(heals, backoff, LONGEST_HEALING_SECONDS),
    reason: `self-healing ${heals + 1} of ${maxRestarts}: the scorecard is critical`,
  };
}
