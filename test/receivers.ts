// Loopback servers that stand where notifications go.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  // biome-ignore lint/suspicious/noExplicitAny: whatever was posted
  json: any;
}

/** A status, or nothing if it answers by itself or never. */
export type Reply = (request: Received, response: ServerResponse) => number | undefined;

export async function startReceiver(reply: Reply = () => 200) {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => "null");
    const received = { path: request.url ?? "", headers: request.headers, body, json: JSON.parse(body) };
    requests.push(received);
    const status = reply(received, response);
    if (status !== undefined) response.writeHead(status).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, port, requests, types: () => requests.map(({ json }) => json.type) };
}

/** Refuses what Slack's incoming webhooks are documented to refuse, and notes what would be cut or would mention someone. */
export async function startSlack(now: () => number = Date.now) {
  const posted: Received["json"][] = [];
  const refused: string[] = [];
  let lastAt = Number.NEGATIVE_INFINITY;
  const { url } = await startReceiver(({ json }, response) => {
    const problem = now() - lastAt < 1000 ? "rate_limited" : slackProblem(json);
    if (problem === undefined) {
      lastAt = now();
      posted.push(json);
      response.end("ok");
    } else {
      refused.push(problem);
      if (problem === "rate_limited") response.setHeader("retry-after", "1");
      response.writeHead(problem === "rate_limited" ? 429 : 400).end(problem);
    }
    return undefined;
  });
  return { url, posted, refused };
}

function slackProblem({ text, blocks = [] }: Received["json"]): string | undefined {
  if (!text) return "no_text";
  if (text.length > 4000) return "would_be_split";
  if (blocks.length > 50) return "invalid_blocks";
  for (const block of blocks) {
    for (const part of block.elements ?? [block.text]) {
      const isHeader = block.type === "header";
      const fits = part.text.length > 0 && part.text.length <= (isHeader ? 150 : 3000);
      if (!fits || (isHeader && part.type !== "plain_text")) return "invalid_blocks";
    }
  }
  return /<[!@#]/.test(JSON.stringify([text, blocks])) ? "would_mention" : undefined;
}
