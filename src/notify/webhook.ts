import { messageOf } from "../events/printable.js";

const TIMEOUT_MS = 15_000;
const RETRY_DELAYS_MS = [500, 2000];

export interface WebhookMessage {
  /** The same on every try, so that the receiver can drop repeats. */
  id: string;
  type: string;
  timestamp?: string;
  data: unknown;
}

/** Posts a message, and tries again after a lost connection, 429 or 5xx. Gives the reason if it never arrived. */
export async function postWebhook(url: string, { id, ...body }: WebhookMessage): Promise<string | undefined> {
  for (let tries = 0; ; tries++) {
    const { failure, mayPass } = await post(url, id, JSON.stringify(body));
    const delay = RETRY_DELAYS_MS[tries];
    if (failure === undefined || !mayPass || delay === undefined) return failure;
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
}

async function post(url: string, id: string, body: string): Promise<{ failure?: string; mayPass?: boolean }> {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", "webhook-id": id },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    const { ok, status } = response;
    return ok ? {} : { failure: `it answered ${status}`, mayPass: status === 429 || status >= 500 };
  } catch (error) {
    // The URL may be a secret, so it is kept out of the reason.
    const reason = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    return { failure: reason.replaceAll(url, "the URL"), mayPass: true };
  }
}
