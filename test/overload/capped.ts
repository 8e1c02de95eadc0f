// The built server in a process of its own, with little memory.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { Forwarder } from "../../src/guard/client/forwarder.js";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { BIN, folderWith } from "../e2e/telltale.js";
import { IS_FULL, report } from "../faults/form.js";
import { stuckRun } from "../serve.js";

export const LIMIT_MS = IS_FULL ? 3_600_000 : 240_000;
export const PATIENTLY = { timeout: LIMIT_MS / 2, interval: 100 };
export const MIB = 2 ** 20;
export const NODE_FLAGS = [
  "--max-old-space-size=256",
  // As in Node 20. Later versions take more, which counts towards the heap.
  "--max-semi-space-size=16",
  "--expose-gc",
  `--import=${new URL("memory-probe.mjs", import.meta.url)}`,
];
/** The heap, Node itself, SQLite, and buffers that wait to be collected. */
export const MAX_RSS_MIB = 640;

/** Call it inside a test. */
export async function cappedServer(config: object = {}) {
  const home = folderWith({
    "telltale.yaml": JSON.stringify(config),
    "idle.agent": JSON.stringify({ name: "idle", command: [process.execPath, "--version"] }),
  });
  const database = join(home, "telltale.db");
  const child = spawn(
    process.execPath,
    [...NODE_FLAGS, BIN, "serve", "idle.agent", "--port", "0", "--database", database],
    {
      cwd: home,
      env: { HOME: home },
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    },
  );
  const exited = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  let opening = "";
  let errors = "";
  child.stdout.on("data", (chunk) => (opening += opening.length < 10_000 ? chunk : ""));
  child.stderr.on("data", (chunk) => (errors += chunk));
  const orDeath = (work) =>
    Promise.race([work, exited.then(() => Promise.reject(Error(`The server died: ${errors}`)))]);
  await orDeath(expect.poll(() => opening, PATIENTLY).toMatch(/http:[^"]+"/));
  const [url] = /http:[^"]+/.exec(opening);

  /** On a connection of its own. The status is 0 if that was closed without an answer. */
  function send(method: string, path: string, body: string | Uint8Array, headers = {}) {
    return new Promise<{ status: number; retryAfter?: string; text: string }>((resolve) => {
      // Node states no length for the body of a DELETE, which would then be read as a second request.
      const length = "transfer-encoding" in headers ? {} : { "content-length": Buffer.byteLength(body) };
      const options = { method, agent: false, headers: { connection: "keep-alive", ...length, ...headers } };
      const request = httpRequest(url + path, options, async (answer) => {
        const said = await text(answer).catch(() => "");
        resolve({ status: answer.statusCode, retryAfter: answer.headers["retry-after"], text: said });
        request.destroy();
      });
      request.on("error", (error) => resolve({ status: 0, text: `${error.message} ${errors}` })).end(body);
    });
  }

  /** Checks the most that the process has ever had, and gives what its heap holds now. Both are in MiB. */
  async function checkMemory(): Promise<number> {
    child.send("memory", () => {});
    const [{ heap, peakRss }] = await orDeath(once(child, "message"));
    report(expect.getState().currentTestName, { heap, peakRss });
    expect(peakRss).toBeLessThan(MAX_RSS_MIB);
    return heap;
  }

  return { url, send, checkMemory, client: new OrchestrationClient({ url, timeoutMs: LIMIT_MS }) };
}

type CappedServer = Awaited<ReturnType<typeof cappedServer>>;

/** Sends a stuck run through the real forwarder, and checks that all of it was judged, once. */
export async function expectServed({ url, client }: CappedServer, run: string): Promise<void> {
  const forwarder = new Forwarder({ url, timeoutMs: PATIENTLY.timeout });
  for (const event of stuckRun("well-behaved", run)) forwarder.send(event);
  expect(await forwarder.close(), forwarder.failure?.message).toBe(true);
  const { timeline, findings } = await client.getRun("well-behaved", run);
  expect([timeline.length, findings.map(({ type }) => type)]).toEqual([8, ["stuck"]]);
}

export const range = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);
