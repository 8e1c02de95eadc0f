import { Agent, request } from "node:http";

/** A request's body, made beforehand so that the server is not timed for it. */
export interface SentBatch {
  size: number;
  /** A JSON array. */
  body: Buffer;
}

export const BATCH_SIZE = 100;
/** Requests that are under way at once. */
const SENDERS = 10;

const connections = new Agent({ keepAlive: true });

export function prepare(events: readonly object[]): SentBatch {
  return { size: events.length, body: Buffer.from(JSON.stringify(events)) };
}

/** Sends each agent's batches in order, several agents at once. Gives the microseconds that an event took. */
export async function timeSending(url: string, agents: readonly SentBatch[][]): Promise<number> {
  const queue = agents.values();
  const sender = async (): Promise<void> => {
    for (const batches of queue) for (const batch of batches) await sendBatch(url, batch);
  };
  const start = performance.now();
  await Promise.all(Array.from({ length: SENDERS }, sender));
  return ((performance.now() - start) * 1000) / agents.flat().reduce((events, { size }) => events + size, 0);
}

/** Throws unless the server accepts every event. */
async function sendBatch(url: string, { body, size }: SentBatch): Promise<void> {
  const answer = await ask(`${url}/api/v1/events`, body);
  if (JSON.parse(answer).accepted !== size) throw new Error(`a batch was not accepted whole: ${answer.slice(0, 500)}`);
}

/** Not `fetch`, which would take a good part of a small machine from the server. */
export function ask(url: string, body?: Buffer, contentType = "application/json"): Promise<string> {
  const options = {
    agent: connections,
    method: body ? "POST" : "GET",
    headers: { "content-type": contentType, "telltale-sent-at": new Date().toISOString() },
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
    asked.on("error", (error) => (asked.reusedSocket ? resolve(ask(url, body, contentType)) : reject(error)));
    asked.end(body);
  });
}
