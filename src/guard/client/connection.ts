import { isObject } from "../../core/events/json.js";
import { errorFor, invalidAnswer, unreachable } from "./faults.js";
import { OrchestrationError } from "./orchestration-error.js";
import { toPathName } from "./path-names.js";
import { timerDelay } from "./waiting.js";

export interface ClientOptions {
  /** Such as `http://127.0.0.1:4318`. A path is kept, for a server behind a proxy. */
  url: string | URL;
  token?: string;
  /** The time limit for a whole request and its answer. Default 30,000. */
  timeoutMs?: number;
}

export interface ApiRequest {
  method?: "GET" | "POST" | "PATCH" | "DELETE";
  /** Already percent-encoded. */
  path: string;
  query?: object;
  /** JSON, unless the headers say otherwise. */
  body?: string | Uint8Array;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

const MAX_ANSWER_CHARS = 2 ** 26;
const STREAM_SILENCE_MS = 45_000;

/** Sends requests to one server. Every failure is thrown as an `OrchestrationError`. */
export class Connection {
  /** Without a closing slash. */
  readonly url: string;
  readonly #token: string | undefined;
  readonly #timeoutMs: number;

  /** The errors never quote the options, because a common mistake is a secret in the wrong place. */
  constructor({ url, token, timeoutMs = 30_000 }: ClientOptions) {
    const parsed = URL.canParse(String(url)) ? new URL(url) : undefined;
    if (parsed?.protocol !== "http:" && parsed?.protocol !== "https:") {
      throw invalidArgument("The server's URL must start with http:// or https://, as in http://127.0.0.1:4318.");
    }
    if (parsed.username || parsed.password || parsed.search) {
      throw invalidArgument("The server's URL may hold no password and no query. Give the token by itself.");
    }
    const bare = typeof token === "string" ? token.trim() : (token ?? "");
    if (typeof bare !== "string" || !/^[!-~]*$/.test(bare)) {
      throw invalidArgument("The token must be ASCII text without spaces.");
    }
    if (!(timeoutMs > 0)) throw invalidArgument('"timeoutMs" must be a number above 0.');
    this.url = parsed.origin + parsed.pathname.replace(/\/$/, "");
    this.#token = bare || undefined;
    this.#timeoutMs = timerDelay(timeoutMs);
  }

  async json<Answer>(request: ApiRequest): Promise<Answer> {
    const text = await this.text(request);
    try {
      const answer: unknown = JSON.parse(text);
      if (isObject(answer) || Array.isArray(answer)) return answer as Answer;
    } catch {
      // The parser's message would quote the answer.
    }
    throw invalidAnswer(this.url, "it is no JSON object");
  }

  async text(request: ApiRequest): Promise<string> {
    let text = "";
    for await (const piece of this.pieces(request)) {
      text += piece;
      if (text.length > MAX_ANSWER_CHARS) throw invalidAnswer(this.url, "it is too long");
    }
    return text;
  }

  /** Yields the answer's text as it arrives. For an event stream, the time limit applies to each silence. */
  async *pieces(request: ApiRequest, isStream = false): AsyncGenerator<string> {
    const { signal } = request;
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    let limitMs = this.#timeoutMs;
    let timer = setTimeout(abort, limitMs);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    try {
      const response = await this.#fetch(request, controller.signal);
      if (!response.ok) throw await errorFor(response, this.url, this.#token);
      if (isStream && !response.headers.get("content-type")?.startsWith("text/event-stream")) {
        throw invalidAnswer(this.url, "it is no event stream");
      }
      const reader = response.body?.getReader();
      const decoder = new TextDecoder();
      for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
        if (isStream) clearTimeout(timer);
        yield decoder.decode(read.value, { stream: true });
        if (!isStream) continue;
        limitMs = Math.max(limitMs, STREAM_SILENCE_MS);
        timer = setTimeout(abort, limitMs);
      }
    } catch (error) {
      if (error instanceof OrchestrationError) throw error;
      if (signal?.aborted) throw new OrchestrationError("The request was aborted.", "aborted");
      if (!controller.signal.aborted) throw unreachable(this.url, error);
      const message = `The server at ${this.url} did not answer within ${limitMs / 1000} s. Check its load and its log.`;
      throw new OrchestrationError(message, "timeout");
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      abort();
    }
  }

  #fetch({ method = "GET", path, query = {}, body, headers }: ApiRequest, signal: AbortSignal): Promise<Response> {
    const parameters = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) {
      if (value === undefined) continue;
      for (const item of [value].flat()) {
        parameters.append(name, String(item instanceof Date ? (item.toJSON() ?? item) : item));
      }
    }
    const search = String(parameters);
    return fetch(`${this.url}${path}${search && `?${search}`}`, {
      method,
      body,
      signal,
      // A redirect could carry the token or the events to another host.
      redirect: "manual",
      headers: {
        ...(body !== undefined && { "content-type": "application/json" }),
        ...(this.#token !== undefined && { authorization: `Bearer ${this.#token}` }),
        ...headers,
      },
    });
  }
}

/** Encodes a name as one segment of a URL's path. */
export function segment(name: string): string {
  if (typeof name !== "string" || name === "") throw invalidArgument("A name or an id must be text, and not empty.");
  return encodeURIComponent(toPathName(name).replace(/\p{Surrogate}/gu, "\ufffd"));
}

export function invalidArgument(message: string): OrchestrationError {
  return new OrchestrationError(message, "invalid_argument");
}
