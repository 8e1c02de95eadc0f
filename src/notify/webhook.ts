import type { Destination } from "./destination.js";
import { postJson } from "./post.js";

const RETRY_DELAYS_MS = [500, 2000];
/** The library keeps nothing on disk, so it cannot wait as long as a server. */
const MAX_WAIT_MS = 30_000;

export interface WebhookMessage {
  /** The same on every try, so that the receiver can drop repeats. */
  id: string;
  type: string;
  timestamp?: string;
  data: unknown;
}

/** Posts a message, and tries again after a lost connection, 429 or 5xx. Gives the reason if it never arrived. */
export async function postWebhook(url: string, { id, ...body }: WebhookMessage): Promise<string | undefined> {
  const destination: Destination = {
    key: "health.escalation.webhookUrl",
    name: "escalation",
    type: "webhook",
    url,
    headers: { "webhook-id": id },
  };
  for (let tries = 0; ; tries++) {
    const { result, reason, waitMs } = await postJson(destination, JSON.stringify(body), { now: Date.now });
    if (result === "sent") return undefined;
    const delay = RETRY_DELAYS_MS[tries];
    if (result !== "unavailable" || delay === undefined) return reason;
    await new Promise((resolve) => setTimeout(resolve, Math.min(waitMs ?? delay, MAX_WAIT_MS)));
  }
}
