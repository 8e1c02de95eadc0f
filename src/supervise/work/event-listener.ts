import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { gunzipSync } from "node:zlib";
import type { Limits } from "../../core/events/limits.js";
import { messageOf } from "../../core/events/printable.js";
import type { ApiError, IngestAnswer } from "../../guard/client/api.js";
import { EventBodyError, parseEventBody } from "../../traces/readers/input/event-body.js";
import { decodeDocument } from "../../traces/readers/input/text.js";

interface EventListener {
  url: string;
  token: string;
  close(): void;
}

/** An `Error` stands for a line that could not be parsed. */
type Take = (inputs: unknown[]) => IngestAnswer;
type Answer = [status: number, body: IngestAnswer | ApiError];

const STATUS = { bad_request: 400, unauthorized: 401, not_found: 404, too_large: 413 };

/** Serves `POST /api/v1/events` on loopback for one run, so that a program needs no server to be guarded. */
export async function listenForEvents(take: Take, limits: Limits): Promise<EventListener> {
  const token = randomBytes(24).toString("hex");
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request, token, take, limits).catch((error) =>
      error instanceof EventBodyError
        ? refusal(error.code, error.message)
        : refusal("bad_request", `The body cannot be read: ${messageOf(error)}`),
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
    return refusal("unauthorized", 'Send TELLTALE_TOKEN in the header "Authorization: Bearer <token>".');
  }
  if (request.method !== "POST" || request.url?.split("?")[0] !== "/api/v1/events") {
    return refusal("not_found", "A run's listener serves only POST /api/v1/events.");
  }
  const body = await readBody(request, limits.maxLineBytes);
  if (body) return [200, take(parseEventBody(decodeDocument(body), limits))];
  const message = `A batch may have ${limits.maxLineBytes} bytes (limits.maxLineBytes). Send smaller ones.`;
  return refusal("too_large", message);
}

/** Gives undefined for a body that is too large, but reads it to its end so that the sender gets the answer. */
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

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

function refusal(code: keyof typeof STATUS, message: string): Answer {
  return [STATUS[code], { error: { code, message } }];
}
