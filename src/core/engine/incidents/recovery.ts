import type { Rules } from "../rules.js";
import { isRate } from "./grouping.js";
import type { Resolution } from "./incident.js";
import type { TrackedIncident } from "./incident-state.js";

/** What is known when an incident is judged. */
export interface Evidence {
  /** The receiver's clock. Without one, no time is asked for. */
  now: number | undefined;
  /** When the run that has just ended did so, by its sender's clock. */
  senderTime?: number;
  /** Whether a rule that spans runs, such as an error rate, still holds. */
  stillHolds(type: string): boolean;
}

/** How the incident has ended, if it has. */
export function resolutionOf(tracked: TrackedIncident, rules: Rules, evidence: Evidence): Resolution | undefined {
  const { incident, inRun, isFlapping, quietSince, quietSinceSenderTime = Infinity } = tracked;
  const { recoveryRuns, recoveryTime, harmLasts } = rules.settings.health;
  const { now, senderTime = -Infinity, stillHolds } = evidence;
  const quietMs =
    now === undefined ? undefined : Math.max(now - (quietSince ?? now), senderTime - quietSinceSenderTime);
  if (isHeldOpen(tracked, rules)) return (quietMs ?? 0) >= harmLasts * 1000 ? "expired" : undefined;
  if (inRun !== undefined || incident.cleanRuns === 0) return undefined;
  const needsNoMore = incident.types.every((type) => isRate(rules, type)) && !isFlapping;
  const isProven = incident.cleanRuns >= recoveryRuns && (quietMs ?? Infinity) >= recoveryTime * 1000;
  return (needsNoMore || isProven) && !incident.types.some(stillHolds) ? "recovered" : undefined;
}

/** Whether a person should still hear of it: it lacks the clean runs to recover, or did harm that they do not undo. */
export function isLasting(tracked: TrackedIncident, rules: Rules): boolean {
  return tracked.incident.cleanRuns < rules.settings.health.recoveryRuns || isHeldOpen(tracked, rules);
}

/** An agent that runs seldom takes days to recover, and needs no reminders while each run goes well. */
export function isMending(tracked: TrackedIncident, rules: Rules): boolean {
  const { cleanRuns, types } = tracked.incident;
  return cleanRuns > 0 && !isHeldOpen(tracked, rules) && !types.some((type) => isRate(rules, type));
}

/** A run may live for days, so one that has long been free of the trouble is not waited for. */
export function hasRunMovedOn({ quietSince = Infinity }: TrackedIncident, { settings }: Rules, now = 0): boolean {
  const { recoveryTime } = settings.health;
  return recoveryTime > 0 && now - quietSince >= recoveryTime * 1000;
}

/** When the passing of time alone may end it. */
export function mayEndAt(tracked: TrackedIncident, rules: Rules): number {
  const { recoveryTime, harmLasts } = rules.settings.health;
  return (tracked.quietSince ?? Infinity) + (isHeldOpen(tracked, rules) ? harmLasts : recoveryTime) * 1000;
}

function isHeldOpen({ incident }: TrackedIncident, { settings }: Rules): boolean {
  return incident.isHarm && settings.health.harmLasts > 0;
}
