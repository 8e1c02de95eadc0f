import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { gunzipSync } from "node:zlib";
import { parseJson } from "../../core/events/json.js";
import type { Limits } from "../../core/events/limits.js";
import { messageOf } from "../../core/events/printable.js";
import type { ApiError, IngestAnswer } from "../../guard/client/api.js";

interface EventListener {
  url: string;
  token: string;
  close(): void;
}

/** An `Error` stands for a line that could not be parsed. */
type Take = (inputs: unknown[]) => IngestAnswer;
type Answer = [status: number, body: IngestAnswer | ApiError];

const MAX_BATCH_EVENTS = 100_000;

/** Serves `POST /api/v1/events` on loopback for one run, so that a program needs no server to be guarded. */
export async function listenForEvents(take: Take, limits: Limits): Promise<EventListener> {
  const token = randomBytes(24).toString("hex");
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request, token, take, limits).catch((error) =>
      refusal(400, "bad_request", `The body cannot be read: ${messageOf(error)}`),
    );
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    token,
    close: () => server.close().closeAllConnections(),
  };
}

async function answer(request: IncomingMessage, token: string, take: Take, limits: Limits): Promise<Answer> {
  const given = request.headers.authorization?.replace(/^bearer +/i, "") ?? "";
  if (!timingSafeEqual(digest(given), digest(token))) {
    return refusal(401, "unauthorized", 'Send TELLTALE_TOKEN in the header "Authorization: Bearer <token>".');
  }
  if (request.method !== "POST" || request.url?.split("?")[0] !== "/api/v1/events") {
    return refusal(404, "not_found", "A run's listener serves only POST /api/v1/events.");
  }
  const body = await readBody(request, limits.maxLineBytes);
  const inputs = body && eventsIn(new TextDecoder().decode(body), limits.maxDepth);
  if (inputs && inputs.length <= MAX_BATCH_EVENTS) return [200, take(inputs)];
  const bounds = `${MAX_BATCH_EVENTS} events and ${limits.maxLineBytes} bytes (limits.maxLineBytes)`;
  return refusal(413, "too_large", `A batch may have ${bounds}. Send smaller ones.`);
}

/** Nothing, if it is too large. It is read to its end even then, so that the sender hears why. */
async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= maxBytes) chunks.push(chunk);
  }
  if (size > maxBytes) return undefined;
  const body = Buffer.concat(chunks);
  return body[0] === 0x1f && body[1] === 0x8b ? gunzipSync(body, { maxOutputLength: maxBytes }) : body;
}

/** One event, an array, or one a line. */
function eventsIn(text: string, maxDepth: number): unknown[] {
  const attempt = (json: string): unknown => {
    try {
      return parseJson(json, maxDepth + 1);
    } catch (error) {
      return new Error(`not valid JSON: ${messageOf(error)}`);
    }
  };
  const whole = attempt(text);
  if (!(whole instanceof Error)) return [whole].flat();
  const lines = text.trim().split(/[\r\n]+/, MAX_BATCH_EVENTS + 1);
  const inputs = /^\s*\[/.test(text) ? [] : lines.map(attempt);
  if (inputs.every((input) => input instanceof Error)) throw whole;
  return inputs;
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

function refusal(status: number, code: string, message: string): Answer {
  return [status, { error: { code, message } }];
}
