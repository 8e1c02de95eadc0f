import type { Destination } from "./destination.js";
import type { Outcome } from "./post.js";
import type { Delivery } from "./records.js";

/** With the delays below, a delivery is tried for about five and a half hours. */
export const MAX_ATTEMPTS = 12;
/** How long an answer of 410 keeps a destination off. Not for ever: a proxy's mistake must not end all alerts. */
export const GONE_MS = 3_600_000;
const FIRST_DELAY_MS = 5000;
const MAX_DELAY_MS = 3_600_000;

export type DeliveryChange = Pick<Delivery, "status" | "reason" | "dueAt">;

/** The pause after so many tries. */
export function backOff(attempts: number, chance: number): number {
  return jittered(Math.min(FIRST_DELAY_MS * 3 ** (attempts - 1), MAX_DELAY_MS), chance);
}

/** `chance`, from 0 to 1, spreads out deliveries that failed together. */
export function jittered(delay: number, chance: number): number {
  return Math.round(delay * (0.75 + chance / 2));
}

/** What becomes of a stored delivery after a try. */
export function afterTry(
  { result, reason, waitMs = 0 }: Outcome,
  type: Destination["type"] | undefined,
  attempts: number,
  now: number,
  chance: number,
): DeliveryChange {
  if (result === "sent") return { status: "sent", dueAt: now };
  // Slack's refusals are final. Another receiver's 401 or 404 is often a deployment that will be mended.
  const isFinal = result === "gone" || result === "impossible" || (result === "refused" && type === "slack");
  if (isFinal) return { status: "dead", reason, dueAt: now };
  if (attempts >= MAX_ATTEMPTS)
    return { status: "dead", reason: `${reason}; gave up after ${attempts} tries`, dueAt: now };
  return { status: "pending", reason, dueAt: now + Math.max(waitMs, backOff(attempts, chance)) };
}
