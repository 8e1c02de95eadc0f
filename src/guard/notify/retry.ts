import type { DeliveryChange } from "./delivery-queue.js";
import type { Outcome } from "./post.js";
import type { Delivery } from "./records.js";

export interface RetryPolicy {
  /** The pause after each failed try. A failure after the last pause is final. */
  delaysMs: readonly number[];
  /** Whether a redirect or a 4xx is tried again. A 401 or 404 often comes from a deployment that will be repaired. */
  retriesRefusals: boolean;
  /** The longest `Retry-After` that is honoured. */
  maxRestMs: number;
  /** Whether a delivery that waits for a retry holds back all later ones to its destination. */
  keepsOrder: boolean;
}

const HOUR_MS = 3_600_000;

/** 32 tries in about three days. The pauses stop growing at three hours, so that a mended receiver does not wait a day. */
export const SERVER_RETRIES: RetryPolicy = {
  delaysMs: Array.from({ length: 31 }, (_, index) => Math.min(5000 * 3 ** index, 3 * HOUR_MS)),
  retriesRefusals: true,
  maxRestMs: HOUR_MS,
  keepsOrder: false,
};

/** Three tries within seconds, because a pending retry keeps the application's process alive. */
export const LIBRARY_RETRIES: RetryPolicy = {
  delaysMs: [500, 2000],
  retriesRefusals: false,
  maxRestMs: 30_000,
  keepsOrder: true,
};

/** The pause after so many tries, give or take a quarter. `chance`, from 0 to 1, spreads out those that failed together. */
export function backOff({ delaysMs }: RetryPolicy, attempts: number, chance: number): number {
  const delay = delaysMs[Math.min(attempts, delaysMs.length) - 1] ?? 0;
  return Math.round(delay * (0.75 + chance / 2));
}

/** What becomes of a delivery after its latest try. */
export function afterTry(
  policy: RetryPolicy,
  { result, reason }: Outcome,
  { attempts, attemptsBeforeRetry = 0 }: Delivery,
  now: number,
  chance: number,
): DeliveryChange {
  if (result === "sent") return { status: "sent", dueAt: now };
  if (result === "interrupted") return { status: "pending", reason, dueAt: now };
  const mayPass = result === "refused" ? policy.retriesRefusals : result === "unavailable" || result === "overloaded";
  if (!mayPass) return { status: "dead", reason, dueAt: now };
  const failures = attempts - attemptsBeforeRetry;
  if (failures > policy.delaysMs.length) {
    return { status: "dead", reason: `${reason}; gave up after ${attempts} tries`, dueAt: now };
  }
  return { status: "pending", reason, dueAt: now + backOff(policy, failures, chance) };
}

/** How long the whole destination is left alone after a try. An overloaded one that names no time gets the shortest pause. */
export function restAfter({ delaysMs, maxRestMs }: RetryPolicy, { result, waitMs }: Outcome): number {
  return Math.min(waitMs ?? (result === "overloaded" ? (delaysMs[0] ?? 0) : 0), maxRestMs);
}
