// One server under a steady load for a long time, with alarms, readers, triggers and retention at work.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { folderWith } from "../e2e/telltale.js";
import { MAX_RSS_MIB, NODE_FLAGS, range } from "../overload/capped.js";
import { describeWithPostgres } from "../programs.js";
import { startReceiver } from "../receivers.js";
import { report } from "./form.js";
import { chances } from "./senders.js";
import { startServerProcess } from "./server-process.js";
import { sizedRuns } from "./sized-runs.js";
import { JOBS } from "./trial.js";

const SOAK_MS = Number(process.env.TELLTALE_SOAK_MINUTES ?? 30) * 60_000;
const LIMIT = { timeout: SOAK_MS + 300_000 };
const AGENTS = 10;
/** Ten times the usual five. Each run that is under way gives one event a second. */
const RUNS_AT_ONCE = 50;
const BATCH_EVENTS = 25;
const SAMPLES = 90;
const RETENTION_MS = SOAK_MS / 15;
/** How far memory may rise from the second third of the soak to the last. The first third is warm-up. */
const MAX_RISE = { held: 1.05, rss: 1.1 };

const median = (values: number[]) => values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)];

async function soak(title: string, database?: string) {
  const receiver = await startReceiver();
  const config = { notifications: [{ url: receiver.url }], server: { retention: RETENTION_MS / 1000 } };
  const folder = folderWith({ "telltale.yaml": config, "jobs.agent": JOBS });
  const server = await startServerProcess(folder, database ?? join(folder, "telltale.db"), "soaked", NODE_FLAGS);
  const began = Date.now();
  const counts = { events: 0, bytes: 0, findings: 0, reads: 0, triggers: 0, streamedBytes: 0 };
  const refusals = [];
  const samples = [];

  /** A turn that is late is made up for, so a slow server is given no lighter load. */
  async function every(ms: number, act: (turn: number) => Promise<unknown>) {
    for (let turn = 0; turn * ms < SOAK_MS && Date.now() < began + SOAK_MS; turn++) {
      await sleep(Math.max(0, began + turn * ms - Date.now()));
      await act(turn);
    }
  }

  async function ask(path: string, body?: string): Promise<string> {
    const response = await fetch(server.url + path, { method: body ? "POST" : "GET", body });
    const text = await response.text();
    if (response.ok) return text;
    refusals.push(`${response.status} ${path} ${text}`);
    if (response.status !== 503 && response.status !== 429) throw new Error(refusals.at(-1));
    return sleep(1000).then(() => ask(path, body));
  }

  function sendEvents(index: number) {
    const chance = chances(500 + index);
    const workers = range(RUNS_AT_ONCE).map((worker) => sizedRuns(`agent-${index}`, `w${worker}`, chance));
    return every((1000 * BATCH_EVENTS) / RUNS_AT_ONCE, async (turn) => {
      const batch = range(BATCH_EVENTS, turn * BATCH_EVENTS).map((count) => ({
        ...workers[count % RUNS_AT_ONCE].next().value,
        id: String(count).padStart(9, "0"),
      }));
      const body = JSON.stringify(batch);
      const { accepted, duplicate, findings } = JSON.parse(await ask("/api/v1/events", body));
      expect(accepted + duplicate).toBe(BATCH_EVENTS);
      counts.events += BATCH_EVENTS;
      counts.bytes += body.length;
      counts.findings += findings.length;
    });
  }

  async function read(turn: number) {
    const agent = `agent-${turn % AGENTS}`;
    const [latest] = JSON.parse(await ask(`/api/v1/runs?agent=${agent}&limit=50`)).items;
    const views = ["agents", "incidents", "findings?since=1h", "stats?since=1h&bucket=1m", "notifications"];
    if (latest) views.push(`runs/${agent}/${latest.run}`);
    const paths = [...views.map((view) => `/api/v1/${view}`), `/agents/${agent}/health/history`, "/metrics"];
    await Promise.all(paths.map((path) => ask(path)));
    counts.reads += 1 + paths.length;
  }

  const stream = await fetch(`${server.url}/api/v1/stream`);
  const counter = new WritableStream({
    write(chunk) {
      counts.streamedBytes += chunk.length;
    },
  });
  // The stream breaks off when the server is ended.
  stream.body.pipeTo(counter).catch(() => {});
  await Promise.all([
    ...range(AGENTS).map(sendEvents),
    every(5000, read),
    every(2000, (payload) =>
      ask("/api/v1/processes/jobs/trigger", JSON.stringify({ payload })).then(() => counts.triggers++),
    ),
    every(SOAK_MS / SAMPLES, async () => {
      const { heap, buffers, rss } = await server.memory();
      samples.push({ third: Math.floor((3 * (Date.now() - began)) / SOAK_MS), held: heap + buffers, rss });
    }),
  ]);

  const eventsASecond = Math.round((1000 * counts.events) / (Date.now() - began));
  const byThird = (key: string) =>
    range(3).map((third) => median(samples.filter((sample) => sample.third === third).map((sample) => sample[key])));
  const [held, rss] = [byThird("held"), byThird("rss")];
  const { peakRss } = await server.memory();
  const notifications = receiver.requests.length;
  report(title, { eventsASecond, ...counts, notifications, held, rss, peakRss, refusals: refusals.length });
  expect.soft(held[2] / held[1], "the rise of the heap and buffers").toBeLessThan(MAX_RISE.held);
  expect.soft(rss[2] / rss[1], "the rise of resident memory").toBeLessThan(MAX_RISE.rss);
  expect.soft(peakRss).toBeLessThan(MAX_RSS_MIB);
  expect.soft(eventsASecond).toBeGreaterThan(0.98 * AGENTS * RUNS_AT_ONCE);
  expect.soft(refusals).toEqual([]);
  expect.soft(Math.min(counts.findings, counts.streamedBytes, notifications)).toBeGreaterThan(0);
  const outlived = await ask(`/api/v1/findings?until=${new Date(began + SOAK_MS / 3).toISOString()}`);
  expect.soft(JSON.parse(outlived).items, "what retention should have deleted").toEqual([]);
}

test("memory stays level on SQLite", LIMIT, () => soak("SQLite, soak"));

describeWithPostgres("on PostgreSQL", (postgres) => {
  test("memory stays level", LIMIT, async () => soak("PostgreSQL, soak", await postgres.createDatabase()));
});
