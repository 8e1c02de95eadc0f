import { Agent, request } from "node:http";
import type { SentEvent } from "./traffic.js";

/** A batch as each side takes it, made beforehand so that neither is timed for it. */
export interface SentBatch {
  size: number;
  /** A JSON array. */
  body: Buffer;
  /** Agent, id and JSON of each event in turn. */
  columns: string[];
}

/** Requests, or bare inserts on PostgreSQL, that are under way at once. */
const SENDERS = 10;

const connections = new Agent({ keepAlive: true });

export function prepare(events: readonly SentEvent[]): SentBatch {
  const lines = events.map((event) => JSON.stringify(event));
  return {
    size: events.length,
    body: Buffer.from(`[${lines}]`),
    columns: events.flatMap(({ agent, id }, index) => [agent, id, lines[index] as string]),
  };
}

export async function inParallel<Item>(items: readonly Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: SENDERS }, worker));
}

/** Throws unless the server accepts every event. */
export async function sendBatch(url: string, { body, size }: SentBatch): Promise<void> {
  const answer = await ask(`${url}/api/v1/events`, body);
  if (JSON.parse(answer).accepted !== size) throw new Error(`a batch was not accepted whole: ${answer.slice(0, 500)}`);
}

/** Not `fetch`, which would take a good part of a small machine from the server. */
export function ask(url: string, body?: Buffer): Promise<string> {
  const options = {
    agent: connections,
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json" },
  };
  return new Promise((resolve, reject) => {
    const asked = request(url, options, (response) => {
      let text = "";
      response.setEncoding("utf8").on("error", reject);
      response.on("data", (chunk: string) => (text += chunk));
      response.on("end", () => {
        if (response.statusCode === 200) resolve(text);
        else reject(new Error(`${url} answered ${response.statusCode}: ${text.slice(0, 500)}`));
      });
    });
    // The server may have closed a connection while the other side had its turn.
    asked.on("error", (error) => (asked.reusedSocket ? resolve(ask(url, body)) : reject(error)));
    asked.end(body);
  });
}
