import { cut } from "../../core/events/excerpt.js";
import { isObject, parseEmbeddedJson } from "../../core/events/json.js";
import { printable } from "../../core/events/printable.js";
import { OrchestrationError } from "./orchestration-error.js";

const MAX_ERROR_CHARS = 65_536;
const MAX_MESSAGE_CHARS = 4000;
const MAX_RETRY_AFTER_MS = 300_000;
/** Error codes for answers without Telltale's error body, such as a proxy's. */
const CODE_OF: Record<number, string> = {
  401: "unauthorized",
  403: "forbidden",
  408: "timeout",
  413: "too_large",
  429: "overloaded",
  502: "unavailable",
  503: "unavailable",
  504: "unavailable",
};

/** Makes the error for an answer that is not a success. */
export async function errorFor(response: Response, url: string, token?: string): Promise<OrchestrationError> {
  const { status, type, headers } = response;
  if (status < 400 || type === "opaqueredirect") {
    const message = `${url} answered with a redirect, and none is followed. Use the server's final URL; it may start with https.`;
    return new OrchestrationError(message, "redirect", status);
  }
  const stated = statedError(await startOfBody(response), token);
  const code = stated?.code ?? CODE_OF[status] ?? "invalid_answer";
  let message = stated?.message ?? `${url} answered ${status}. Check that a Telltale server is running at this URL.`;
  if (status === 401) {
    message =
      token === undefined
        ? `The server at ${url} needs a token, and none was given. Use one of those that it was started with.`
        : `The server at ${url} does not know the token. Use one of those that it was started with.`;
  }
  return new OrchestrationError(message, code, status, retryAfterIn(headers));
}

/** Shows only the code of the cause, because its message may quote the request. */
export function unreachable(url: string, error: unknown): OrchestrationError {
  const { code, message } = isObject(error) && isObject(error.cause) ? error.cause : { code: "", message: "" };
  let why = typeof code === "string" && /^\w{1,60}$/.test(code) ? ` (${code})` : "";
  if (message === "bad port") why = " (fetch does not allow its port)";
  return new OrchestrationError(
    `The server at ${url} cannot be reached${why}. Start it with "telltale serve", or check the URL.`,
    "unreachable",
  );
}

export function invalidAnswer(url: string, why: string): OrchestrationError {
  const message = `The answer from ${url} is not Telltale's: ${why}. Check that a Telltale server is running at this URL.`;
  return new OrchestrationError(message, "invalid_answer", 200);
}

/** Reads the start of an error's body. A body that breaks off is no further error, since the status says enough. */
async function startOfBody({ body }: Response): Promise<string> {
  const reader = body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  while (text.length < MAX_ERROR_CHARS) {
    const read = await reader?.read().catch(() => undefined);
    if (read === undefined || read.done) break;
    text += decoder.decode(read.value, { stream: true });
  }
  return text;
}

function statedError(text: string, token: string | undefined): { code: string; message: string } | undefined {
  const body = parseEmbeddedJson(text);
  if (!isObject(body)) return undefined;
  // The OTLP routes answer with a gRPC status, in which 3 is an invalid argument.
  const { code, message } = isObject(body.error) ? body.error : { ...body, code: body.code === 3 && "bad_request" };
  if (typeof code !== "string" || !/^[a-z_]{1,40}$/.test(code) || typeof message !== "string") return undefined;
  // A proxy may echo the request's headers. A short token would also match ordinary words.
  const echo = token === undefined || token.length >= 8 ? token : `Bearer ${token}`;
  const safe = cut(echo === undefined ? message : message.replaceAll(echo, "[token]"), MAX_MESSAGE_CHARS);
  return { code, message: safe.split("\n").map(printable).join("\n") };
}

function retryAfterIn(headers: Headers): number | undefined {
  const given = headers.get("retry-after")?.trim() ?? "";
  const wait = /^\d+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now();
  return wait > 0 ? Math.min(wait, MAX_RETRY_AFTER_MS) : undefined;
}
