// A loopback server that stands between a client and a real server, and can misbehave.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

interface Relayed {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** Sends the request on, and gives the answer's text without passing it back. */
  sendOn(): Promise<{ status: number; text: string }>;
}

/** `interfere` gives "pass" to let the request through. Otherwise it answers by itself, or never. */
export async function startRelay(
  target: string | undefined,
  interfere: (request: Relayed, response: ServerResponse, count: number) => unknown = () => "pass",
) {
  const requests: Relayed[] = [];
  const server = createServer(async (incoming, response) => {
    const { url: path = "", method, headers } = incoming;
    const body = await text(incoming).catch(() => "");
    const sendOn = async () => {
      const { authorization } = headers;
      const answer = await fetch(target + path, {
        method,
        body: body || undefined,
        headers: authorization ? { authorization } : {},
      });
      return { status: answer.status, text: await answer.text() };
    };
    const request = { path, headers, body, sendOn };
    if ((await interfere(request, response, requests.push(request))) !== "pass") return;
    const answer = await sendOn().catch(() => ({ status: 502, text: "" }));
    response.writeHead(answer.status).end(answer.text);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, close };
}

/** A server of the test's own that drops every connection. */
export async function deadUrl() {
  return (await startRelay(undefined, (_, response) => response.destroy())).url;
}
