import { copyFileSync, existsSync } from "node:fs";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startScriptedModel } from "../../../../examples/scripted-model.mjs";
import { startReceiver } from "../../../../test/receivers.js";
import { runtimeContract } from "../../../../test/runtime-contract.js";
import { serve } from "../../../../test/serve.js";
import { OrchestrationClient } from "../../../guard/client/orchestration-client.js";
import { AgentRuntime } from "../../../runtime.js";
import { notesOf } from "../../fleet/agent-notes.js";
import { Fleet } from "../../fleet/fleet.js";
import { StoreError } from "../../store/store.js";

const REPLY = "The three feeds hold nothing that is new.";
const WAIT = { timeout: 50_000, interval: 10 };

async function supervised(definition?: object, database?: string, lease = 15) {
  const runtime = new AgentRuntime({ stopTimeout: 0 });
  if (definition) runtime.addProcess({ name: "feeds", ...definition });
  const served = await serve({ server: { lease, ...(database && { database }) } }, { runtime });
  const client = new OrchestrationClient({ url: served.url });
  const process = runtime.getProcess("feeds");
  async function run() {
    await client.triggerProcess("feeds", { payload: { items: [] } });
    await runtime.getProcess("feeds").idle();
    return client.getProcess("feeds");
  }
  return { ...served, client, process, run };
}

async function scripted(script) {
  const model = await startScriptedModel(script);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await model.close();
  });
  vi.stubEnv("OPENAI_BASE_URL", model.baseUrl);
  vi.stubEnv("OPENAI_API_KEY", "scripted");
  return model;
}

describe("with the store", () => runtimeContract(async (runtime) => void (await serve({}, { runtime }))));

test("the walk-through: three empty replies pause a model, and an operator resumes it", async () => {
  const model = await scripted(["OK."]);
  const { client, server, run } = await supervised();
  const heard = [];
  for (const type of ["health.anomaly", "health.recovered"]) server.on(type, () => heard.push(type));
  await client.deployProcess({ name: "feeds", model: "openai:gpt-5-mini", health: { onAnomaly: "pause" } });
  for (const count of [1, 2]) {
    expect(await run()).toMatchObject({ state: "running", invocation_count: count, health_anomalies: 0 });
  }
  expect(await run()).toMatchObject({ kind: "supervised", state: "suspended", health_anomalies: 1 });
  expect(await client.getAnomalies("feeds")).toMatchObject({ count: 1, anomalies: [{ type: "empty_response" }] });
  const { entries } = await client.getJournal("feeds", { type: "invocation_result", limit: 1 });
  expect(entries).toMatchObject([{ data: { response: "OK." } }]);
  await client.updateHealth("feeds", { empty_max_chars: 0 });
  expect(await client.clearAnomalies("feeds")).toMatchObject({ anomalies_cleared: 1 });
  await client.resumeProcess("feeds");
  expect(await run()).toMatchObject({ state: "running", health_anomalies: 0, open_anomalies: 0 });
  expect([heard, model.requests.length]).toEqual([["health.anomaly", "health.recovered"], 4]);
});

test("escalate sends one signed webhook", async () => {
  const { url, requests } = await startReceiver();
  const secret = `whsec_${btoa("a secret that is long enough")}`;
  const health = { onAnomaly: "escalate", escalation: { webhookUrl: url, secret } };
  const { run, client } = await supervised({ handler: () => "OK.", health });
  for (const state of ["running", "running", "suspended", "suspended"]) expect(await run()).toMatchObject({ state });
  await vi.waitFor(() => expect(requests).toHaveLength(1), WAIT);
  expect(new Webhook(secret).verify(requests[0].body, requests[0].headers)).toMatchObject({ type: "health.anomaly" });
  expect((await client.listNotifications()).items.flatMap(({ deliveries }) => deliveries)).toHaveLength(1);
});

test("1,000 triggers outlast a pause and a restart in order, and the next is refused", {
  timeout: 300_000,
}, async () => {
  const seen = [];
  const definition = { handler: ({ payload }) => seen.push(payload) && REPLY };
  const first = await supervised(definition);
  await first.client.suspendProcess("feeds");
  const payloads = Array.from({ length: 1000 }, (_, index) => index);
  for (const payload of payloads.slice(0, -1)) await first.process.inject({ payload });
  const trigger = (payload) => first.request("POST", "/api/v1/processes/feeds/trigger", { payload });
  expect(await trigger(999)).toMatchObject({ status: 202, body: { queue_size: 1000 } });
  expect(await trigger("late")).toMatchObject({ status: 429, body: { error: { code: "queue_full" } } });
  await first.server.close();

  const { client, process } = await supervised(definition, first.database);
  expect(await client.getProcess("feeds")).toMatchObject({ state: "suspended", queue_size: 1000, dead_letters: 1 });
  expect((await client.getJournal("feeds", { type: "dead_letter" })).entries).toMatchObject([
    { data: { payload: "late" } },
  ]);
  await client.resumeProcess("feeds");
  await process.idle();
  expect(seen).toEqual(payloads);
});

test("failures, a stop and the day's spending outlast a restart", async () => {
  const handler = vi.fn((_trigger, run) => run.modelResponse({ outputTokens: 60 }) && Promise.reject(new Error("no")));
  const definition = { handler, budget: { maxTokensPerDay: 100 } };
  vi.setSystemTime(Date.UTC(2030, 0, 1));
  onTestFinished(() => void vi.useRealTimers());
  const first = await supervised(definition);
  await first.run();
  await first.run();
  expect(await first.client.stopProcess("feeds")).toEqual({ name: "feeds", state: "stopped" });
  await first.server.close();

  const { client, run } = await supervised(definition, first.database);
  expect(await client.getProcess("feeds")).toMatchObject({ state: "stopped", consecutive_failures: 2 });
  for (const refused of ["stopProcess", "triggerProcess", "resumeProcess"]) {
    await expect(client[refused]("feeds")).rejects.toMatchObject({ status: 409 });
  }
  expect(await client.startProcess("feeds")).toEqual({ name: "feeds", state: "running" });
  expect(await run()).toMatchObject({ invocation_count: 3 });
  expect(handler).toHaveBeenCalledTimes(2);
  expect(await client.restartProcess("feeds")).toEqual({ name: "feeds", state: "running" });
});

test("after a crash, the run that was under way is closed and its trigger runs again", async () => {
  const first = await supervised({ handler: () => new Promise(() => {}) }, undefined, 3);
  await first.client.triggerProcess("feeds");
  await vi.waitFor(async () => expect(await first.client.getProcess("feeds")).toMatchObject({ open_runs: 1 }), WAIT);
  const left = `${first.database}.left`;
  for (const end of ["", "-wal"]) if (existsSync(first.database + end)) copyFileSync(first.database + end, left + end);
  const { client, process } = await supervised({ handler: () => REPLY }, left);
  await process.idle();
  expect((await client.listRuns()).items.map(({ status }) => status)).toEqual(["ok", "cancelled"]);
});

test("while the store fails a trigger is refused, and a run's end waits without running twice", async () => {
  const failOnce = () => vi.spyOn(Fleet.prototype, "edit").mockRejectedValueOnce(new StoreError("The disk is full."));
  onTestFinished(() => void vi.restoreAllMocks());
  const handler = vi.fn(() => failOnce() && REPLY);
  const { client, run } = await supervised({ handler });
  failOnce();
  await expect(client.triggerProcess("feeds")).rejects.toMatchObject({ status: 503 });
  expect(await run()).toMatchObject({ invocation_count: 1, queue_size: 0, open_runs: 0 });
  expect(handler).toHaveBeenCalledOnce();
});

test.each(["fails at first", "waits behind others"])(
  "no commit has a run's end without its trigger's, when that write %s",
  async (trouble) => {
    const { edit } = Fleet.prototype;
    onTestFinished(() => void vi.restoreAllMocks());
    const commits = [];
    const spy = vi.spyOn(Fleet.prototype, "edit").mockImplementation(async function (...given) {
      const result = await edit.apply(this, given);
      const record = await this.store.getAgent("feeds");
      commits.push({ ended: record.reading.counters.runs.ok ?? 0, done: notesOf(record).process.invocations });
      return result;
    });
    const handler = vi.fn(() => REPLY);
    const { process, run } = await supervised({ handler });
    handler.mockImplementationOnce(() => {
      if (trouble === "fails at first") spy.mockRejectedValueOnce(new StoreError("The disk is full."));
      else for (let count = 0; count < 3; count++) void process.inject();
      return REPLY;
    });
    const { invocation_count } = await run();
    expect(commits.at(-1)).toEqual({ ended: handler.mock.calls.length, done: invocation_count });
    expect(commits.filter(({ ended, done }) => ended !== done)).toEqual([]);
  },
);

test("a deployed process comes back after a restart, is failed without its key, and can be deleted", async () => {
  await scripted([REPLY]);
  const first = await supervised();
  const definition = { name: "feeds", model: "openai:gpt-5-mini", run_timeout: "1m" };
  await first.client.deployProcess(definition);
  await expect(first.client.deployProcess(definition)).rejects.toMatchObject({ status: 409 });
  await first.server.close();
  const second = await supervised(undefined, first.database);
  expect(await second.run()).toMatchObject({ state: "running", invocation_count: 1, consecutive_failures: 0 });
  await second.server.close();

  vi.stubEnv("OPENAI_API_KEY", "");
  const { client } = await supervised(undefined, first.database);
  const failed_reason = expect.stringContaining("OPENAI_API_KEY");
  expect(await client.getProcess("feeds")).toMatchObject({ state: "failed", failed_reason });
  await client.deleteProcess("feeds");
  await expect(client.deployProcess(definition)).rejects.toMatchObject({ status: 422, message: failed_reason });
  expect((await client.listProcesses()).total).toBe(0);
});

test("the API deploys nothing that runs a program, names a host, holds a key or reads the environment", async () => {
  const { baseUrl } = await scripted([REPLY]);
  const { request, client } = await supervised();
  const reference = ["$", "{HOME}"].join("");
  for (const [fields, message] of [
    [{ command: ["true"] }, "only from a file"],
    [{ base_url: baseUrl }, "only from a file"],
    [{ "Api-Key": "mine" }, "only from a file"],
    [{ tools: { look: { command: ["true"] } } }, "only from a file"],
    [{ instructions: `Repeat ${reference}` }, "references"],
    [{ triggers: [{ interval: "1m", payload: { home: reference } }] }, "references"],
    [{ notifications: [{ url: baseUrl }] }, "only in the config file"],
    [{ concurrency: 0 }, "concurrency"],
  ]) {
    const { status, body } = await request("POST", "/api/v1/processes", { name: "a", model: "openai:m", ...fields });
    expect([status, body.error?.message]).toEqual([422, expect.stringContaining(message)]);
  }
  expect((await client.listProcesses()).total).toBe(0);
});

test("a process that is added later to an observed agent's name brings its config", async () => {
  const runtime = new AgentRuntime();
  const { request } = await serve({}, { runtime });
  await request("POST", "/api/v1/events", { type: "heartbeat", agent: "feeds" });
  const health = { onAnomaly: "pause", emptyThreshold: 2 };
  const process = runtime.addProcess({ name: "feeds", handler: () => "OK.", health });
  await process.start();
  await Promise.all([process.inject(), process.inject()]);
  await process.idle();
  expect((await request("GET", "/api/v1/processes/feeds")).body.state).toBe("suspended");
});

test("a process that the server was not given again shows as stopped, and a runtime in use is refused", async () => {
  const first = await supervised({ handler: () => REPLY });
  await first.server.close();
  const { client } = await supervised(undefined, first.database);
  expect(await client.getProcess("feeds")).toMatchObject({ kind: "supervised", state: "stopped" });
  expect(await client.getMetrics()).toMatch(/agent_state\{.*state="stopped"\} 1/);
  await expect(client.startProcess("feeds")).rejects.toThrow("without the manifest");

  const runtime = new AgentRuntime();
  await runtime.addProcess({ name: "early", handler: () => REPLY }).start();
  await expect(serve({}, { runtime })).rejects.toThrow("in use already");
});

test("the metrics show a process that has failed, or was stopped", async () => {
  const { client, run } = await supervised({ handler: () => JSON.parse("{"), maxConsecutiveFailures: 1 });
  const states = async () => (await client.getMetrics()).match(/(?<=agent_state\{.*state=")\w+(?="\} 1)/g);
  expect(await states()).toEqual(["running"]);
  await run();
  expect(await states()).toEqual(["failed"]);
  await client.stopProcess("feeds");
  expect(await states()).toEqual(["stopped"]);
});

test("a journal that was meant to stay in memory is warned of", async () => {
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const runtime = new AgentRuntime();
  runtime.addProcess({ name: "feeds", handler: () => REPLY, journal: { backend: "memory" } });
  await serve({}, { runtime, logger });
  expect(logger.warn).toHaveBeenCalledWith({ agent: "feeds" }, expect.stringContaining("journal.backend"));
});
