import { messageOf } from "../events/printable.js";

const TIMEOUT_MS = 15_000;
const RETRY_DELAYS_MS = [500, 2000];
const MAX_RETRY_AFTER_MS = 30_000;

export interface WebhookMessage {
  /** The same on every try, so that the receiver can drop repeats. */
  id: string;
  type: string;
  timestamp?: string;
  data: unknown;
}

interface Attempt {
  failure?: string;
  /** Trying again may help. */
  mayPass?: boolean;
  retryAfterMs?: number;
}

/** Posts a message, and tries again after a lost connection, 429 or 5xx. Gives the reason if it never arrived. */
export async function postWebhook(url: string, { id, ...body }: WebhookMessage): Promise<string | undefined> {
  for (let tries = 0; ; tries++) {
    const { failure, mayPass, retryAfterMs } = await post(url, id, JSON.stringify(body));
    const delay = RETRY_DELAYS_MS[tries];
    if (failure === undefined || !mayPass || delay === undefined) return failure;
    await new Promise((resolve) => setTimeout(resolve, Math.min(retryAfterMs ?? delay, MAX_RETRY_AFTER_MS)));
  }
}

async function post(url: string, id: string, body: string): Promise<Attempt> {
  try {
    const { address, authorization } = splitCredentials(url);
    const response = await fetch(address, {
      method: "POST",
      headers: { "content-type": "application/json", "webhook-id": id, ...(authorization && { authorization }) },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    const { ok, status, headers } = response;
    if (ok) return {};
    const retryAfterMs = retryAfter(headers.get("retry-after"));
    return { failure: `it answered ${status}`, mayPass: status === 429 || status >= 500, retryAfterMs };
  } catch (error) {
    // The URL may be a secret, so it is kept out of the reason.
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    // A host with several addresses fails with one error for each, and no message of its own.
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    return { failure: reason.replaceAll(url, "the URL") || "the request failed", mayPass: true };
  }
}

/** `fetch` refuses a URL with a password in it. */
function splitCredentials(url: string): { address: URL; authorization?: string } {
  const address = new URL(url);
  if (address.username === "" && address.password === "") return { address };
  const bytes = `${address.username}:${address.password}`.replace(/%([\da-f]{2})/gi, (_, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  address.username = address.password = "";
  return { address, authorization: `Basic ${btoa(bytes)}` };
}

function retryAfter(header: string | null): number | undefined {
  if (header === null) return undefined;
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
