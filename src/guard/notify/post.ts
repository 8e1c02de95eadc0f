import { isObject } from "../../core/events/json.js";
import type { Destination } from "./destination.js";

export interface Post {
  url: URL;
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

export interface Answer {
  status: number;
  retryAfter?: string;
  /** The opening of the body. */
  text: string;
}

/** Sends one request and follows no redirect. */
export type Transport = (post: Post) => Promise<Answer>;

export interface PostOptions {
  now: () => number;
  /** Default: `fetch`. */
  transport?: Transport;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Outcome {
  /**
   * - `unavailable`: the trouble may pass by itself.
   * - `overloaded`: the same, and further requests would make it worse.
   * - `refused`: the receiver needs a change first.
   * - `gone`: the receiver asks not to be called again.
   * - `impossible`: this message can never be delivered with this config.
   * - `interrupted`: Telltale is shutting down, so the try says nothing of the receiver.
   */
  result: "sent" | "unavailable" | "overloaded" | "refused" | "gone" | "impossible" | "interrupted";
  /** Holds no secret. */
  reason: string;
  /** How long the destination must now be left alone. */
  waitMs?: number;
}

/** Trying again cannot help. Its message holds no secret. */
export class ImpossibleDelivery extends Error {}

const MAX_ANSWER_BYTES = 4096;
const TIMEOUT_MS = 15_000;
/** The answers after which Standard Webhooks asks a sender to slow down. */
const OVERLOADED = [429, 502, 504];

/** Makes one try, and never throws. `ownHeaders` replace the destination's headers of the same names. */
export async function postJson(
  destination: Destination,
  body: string,
  options: PostOptions,
  ownHeaders: () => Promise<Record<string, string>> = async () => ({}),
): Promise<Outcome> {
  const { transport = fetchTransport, timeoutMs = TIMEOUT_MS } = options;
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, timeoutMs);
  if (options.signal?.aborted) abort();
  options.signal?.addEventListener("abort", abort);
  try {
    const request = requestFor(destination, await ownHeaders());
    return judge(await transport({ ...request, body, signal: controller.signal }), destination, options.now());
  } catch (error) {
    if (error instanceof ImpossibleDelivery) return { result: "impossible", reason: error.message };
    if (options.signal?.aborted) return { result: "interrupted", reason: "a shutdown cut the try short" };
    const reason = controller.signal.aborted ? `it did not answer within ${timeoutMs / 1000} s` : unreachable(error);
    return { result: "unavailable", reason };
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", abort);
  }
}

function requestFor(destination: Destination, own: Record<string, string>): Pick<Post, "url" | "headers"> {
  const url = orImpossible("its url is not valid", () => new URL(destination.url));
  if (!["http:", "https:"].includes(url.protocol)) throw new ImpossibleDelivery("its url is neither http nor https");
  const headers = new Headers({ "user-agent": "telltale" });
  if (url.username || url.password) {
    // `fetch` refuses a URL with credentials.
    const pair = `${url.username}:${url.password}`;
    const bytes = pair.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
    headers.set("authorization", `Basic ${btoa(bytes)}`);
    url.username = url.password = "";
  }
  for (const [name, value] of Object.entries({ ...destination.headers, "content-type": "application/json", ...own })) {
    orImpossible("one of its headers has a character that HTTP does not allow", () => headers.set(name, value));
  }
  return { url, headers: Object.fromEntries(headers) };
}

/** Throws `reason` in place of any error of `work`, whose own message could quote a URL or a secret. */
function orImpossible<Result>(reason: string, work: () => Result): Result {
  try {
    return work();
  } catch {
    throw new ImpossibleDelivery(reason);
  }
}

async function fetchTransport({ url, ...request }: Post): Promise<Answer> {
  const response = await fetch(url.href, { ...request, method: "POST", redirect: "manual" });
  const reader = response.body?.getReader();
  // The status has settled the outcome, so a success need not wait for the body, and a broken body changes nothing.
  const opening = response.ok ? undefined : await reader?.read().catch(() => undefined);
  reader?.cancel().catch(() => {});
  const text = new TextDecoder().decode(opening?.value?.subarray(0, MAX_ANSWER_BYTES));
  return { status: response.status, retryAfter: response.headers.get("retry-after") ?? undefined, text };
}

function judge({ status, retryAfter, text }: Answer, destination: Destination, now: number): Outcome {
  const reason = `it answered ${status}${errorCodeIn(text.trim(), destination)}`;
  if (status >= 200 && status < 300) return { result: "sent", reason };
  if (status === 410) return { result: "gone", reason };
  if (status < 400) return { result: "refused", reason: `${reason}, and redirects are not followed` };
  const failure = status === 408 || status >= 500 ? "unavailable" : "refused";
  const result = OVERLOADED.includes(status) ? "overloaded" : failure;
  return { result, reason, waitMs: retryAfter === undefined ? undefined : waitOf(retryAfter.trim(), now) };
}

/** Only a bare code such as Slack's `no_service` is shown: an error page may repeat the path or a header. */
function errorCodeIn(text: string, { url, headers, secret }: Destination): string {
  const isCode = /^[a-z]{1,20}(?:_[a-z]{1,20}){1,5}$/.test(text);
  return isCode && !JSON.stringify([url, headers, secret]).includes(text) ? ` (${text})` : "";
}

function waitOf(retryAfter: string, now: number): number | undefined {
  const wait = /^\d+(?:\.\d+)?$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now;
  return wait > 0 ? Math.ceil(wait) : undefined;
}

/** Shows only the error's code, because its message may hold the URL. */
function unreachable(error: unknown): string {
  const cause = isObject(error) && isObject(error.cause) ? error.cause : error;
  const { code, message } = isObject(cause) ? cause : {};
  if (message === "bad port") return "it could not be reached (fetch does not allow its port)";
  return `it could not be reached${typeof code === "string" && /^\w{1,60}$/.test(code) ? ` (${code})` : ""}`;
}
