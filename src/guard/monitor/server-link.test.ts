import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startReceiver } from "../../../test/receivers.js";
import { deadUrl, startRelay } from "../../../test/relay.js";
import { serve } from "../../../test/serve.js";
import type { Config } from "../../core/config/settings.js";
import type { Snapshot } from "../../core/engine/state/snapshot.js";
import { OrchestrationClient } from "../client/orchestration-client.js";
import { HealthMonitor, type MonitorOptions } from "./health-monitor.js";

const TOKENS = { admin: "admin-0123456789", ingest: "ingest-0123456789" };
const LONG = { timeout: 30_000 };

async function fleet(config: Config = {}) {
  const { url } = await serve({ ...config, server: { tokens: TOKENS } });
  const relay = await startRelay(url);
  const monitorWith = (options: MonitorOptions = {}, snapshot?: Snapshot) => {
    const forwarding = { pollIntervalMs: 20, timeoutMs: 30_000 };
    const monitor = new HealthMonitor(
      { agent: "orders", logger: null, url: relay.url, token: TOKENS.ingest, forwarding, ...options },
      snapshot,
    );
    onTestFinished(() => monitor.close());
    return monitor;
  };
  return { client: new OrchestrationClient({ url, token: TOKENS.admin }), monitorWith, requests: relay.requests };
}

function repeat(monitor: HealthMonitor, args: (turn: number) => unknown = () => ({ q: "blue mug" })) {
  const run = monitor.startRun();
  for (const turn of [0, 1, 2]) run.toolCall("search", args(turn)).result("3 mugs");
  run.end({ reply: "There are three mugs." });
  return run;
}

test("the server finds what the monitor found, from masked events that carry their verdicts", async () => {
  const { client, monitorWith, requests } = await fleet();
  const monitor = monitorWith();
  const run = repeat(monitor, () => ({ password: "tulip-tulip" }));
  // Masked, these three calls look alike.
  repeat(monitor, (turn) => ({ password: `tulip-tulip-${turn}` }));
  expect(await monitor.flush()).toBe(true);
  const stuck = (findings) => findings.filter(({ type }) => type === "stuck").map(({ id }) => id);
  expect(stuck((await client.listFindings()).items)).toEqual(stuck(run.classify()));
  expect(stuck(run.classify())).toHaveLength(1);
  const sent = requests.flatMap(({ body }) => JSON.parse(body));
  expect(JSON.stringify(sent)).not.toContain("tulip");
  const text = expect.any(String);
  expect(sent).toEqual(Array(16).fill(expect.objectContaining({ agent: "orders", id: text, run: text, time: text })));
  expect(sent[6].verdict).toBe("nudge");
  expect(monitor.forwarding).toEqual({ delivered: 16, buffered: 0, dropped: 0, rejected: 0 });
});

test("two processes' runs without ids stay apart, and a duplicate is not sent", async () => {
  const { client, monitorWith } = await fleet();
  for (const monitor of [monitorWith(), monitorWith()]) {
    const id = crypto.randomUUID();
    for (const event of [{ type: "run_start", id }, { type: "run_start", id }, { type: "run_end" }])
      monitor.record(event);
    await monitor.flush();
    expect(monitor.forwarding?.delivered).toBe(2);
  }
  expect((await client.listRuns()).items).toMatchObject([{ steps: 2 }, { steps: 2 }]);
});

test("the server's pause stops the guard, and an ingest token hears of the resume without storing anything", async () => {
  const { client, monitorWith, requests } = await fleet({ health: { onAnomaly: "pause" } });
  const monitor = monitorWith();
  repeat(monitor);
  expect(monitor.state).toBe("running");
  await monitor.flush();
  expect(monitor.startRun().toolCall("search").verdict).toMatchObject({
    action: "stop",
    message: expect.stringContaining("stuck"),
  });
  monitor.resume();
  expect(monitor.state).toBe("suspended");
  await monitor.flush();

  const journal = await client.getJournal("orders", { level: "full" });
  const polled = requests.length + 3;
  await vi.waitFor(() => expect(requests.length).toBeGreaterThan(polled), LONG);
  expect(await client.getJournal("orders", { level: "full" })).toEqual(journal);
  await Promise.all([new Promise((resolve) => monitor.on("process.resumed", resolve)), client.resumeProcess("orders")]);
  expect(monitor.startRun().toolCall("search").verdict.action).toBe("allow");
});

test("the application's own pause outlasts the server's", async () => {
  const { client, monitorWith } = await fleet();
  const monitor = monitorWith();
  monitor.pause("maintenance");
  for (const change of [
    () => client.registerProcess("orders"),
    () => client.suspendProcess("orders"),
    () => client.resumeProcess("orders"),
  ]) {
    await change();
    monitor.record({ type: "heartbeat" });
    await monitor.flush();
    expect(monitor.state).toBe("suspended");
  }
  monitor.resume();
  expect(monitor.state).toBe("running");
});

test("a monitor that is restored while paused hears of the resume", async () => {
  const { client, monitorWith } = await fleet({ health: { onAnomaly: "pause" } });
  const first = monitorWith();
  const snapshot = new Promise<Snapshot>((resolve) => first.on("process.suspended", () => resolve(first.snapshot())));
  repeat(first);
  await first.close();
  const second = monitorWith({}, await snapshot);
  await second.flush();
  expect(second.state).toBe("suspended");
  await client.resumeProcess("orders");
  await vi.waitFor(() => expect(second.state).toBe("running"), LONG);
});

test("with one config on both sides, only the server acts and notifies", async () => {
  const [hook, escalation] = [await startReceiver(), await startReceiver()];
  const config: Config = {
    notifications: [{ url: hook.url, events: ["health.anomaly"] }],
    health: { onAnomaly: "escalate", escalation: { webhookUrl: escalation.url } },
    detectors: { stuck: { action: "escalate" } },
  };
  const { monitorWith } = await fleet(config);
  const logger = { warn: vi.fn(), error: vi.fn() };
  const monitor = monitorWith({ ...config, logger });
  monitor.configure({ health: { loopWindow: 30 } });
  repeat(monitor);
  expect(monitor.state).toBe("running");
  await monitor.close();
  await vi.waitFor(() => expect(hook.requests.length * escalation.requests.length).toBeGreaterThan(0), LONG);
  expect([hook.requests.length, escalation.requests.length, monitor.state]).toEqual([1, 1, "suspended"]);
  expect(logger.warn).toHaveBeenCalledWith(expect.stringContaining("only the server's config decides"));
});

describe("the shortcuts", () => {
  const calls = fc.array(fc.constantFrom("read", "write"), { maxLength: 5 });
  const turn = fc.record({
    calls,
    reply: fc.constantFrom(undefined, "", "OK.", "The order has been placed."),
    fails: fc.constantFrom(false, false, true),
  });

  test("give the same findings and the same number of runs on the server", async () => {
    const { client, monitorWith } = await fleet();
    const types = new Set<string>();
    for (const [index, turns] of fc
      .sample(fc.array(turn, { minLength: 12, maxLength: 20 }), { seed: 5, numRuns: 15 })
      .entries()) {
      const agent = `agent-${index}`;
      const monitor = monitorWith({ agent });
      // An application keeps to one order.
      const isReplyFirst = index % 2 === 0;
      for (const { calls, reply, fails } of turns) {
        for (const tool of calls) monitor.recordToolCall(tool, {});
        if (!fails && isReplyFirst) monitor.recordResponse(reply);
        if (fails) monitor.recordError(new Error("failed"));
        else monitor.recordSuccess();
        if (!fails && !isReplyFirst) monitor.recordResponse(reply);
      }
      await monitor.flush();
      const stats = await client.getStats({ agent });
      expect(stats.byType).toEqual(monitor.failureStats().byType);
      expect((await client.getProcess(agent)).invocation_count).toBe(turns.length);
      for (const type of Object.keys(stats.byType)) types.add(type);
    }
    expect([...types].sort()).toEqual(["empty_response", "high_error_rate", "loop", "stuck"]);
  });

  test.each(["all", "none"])("replies alone make a streak there too, with capture: %s", async (capture) => {
    const { client, monitorWith } = await fleet();
    const monitor = monitorWith(capture === "none" ? { capture } : {});
    for (const reply of ["The order has been placed.", "OK.", null, "OK."]) monitor.recordResponse(reply);
    await monitor.flush();
    expect((await client.listFindings()).items).toMatchObject([
      { type: "empty_response", evidence: { lengths: [3, 0, 3] } },
    ]);
  });
});

test("without its server the guard works as ever, and the trouble is a fault", async () => {
  const monitor = new HealthMonitor({
    url: await deadUrl(),
    logger: null,
    forwarding: { maxBufferedEvents: 4, timeoutMs: 100 },
  });
  const faults: string[] = [];
  monitor.on("fault", ({ message }) => faults.push(message));
  expect(repeat(monitor).takeNudge()).toContain("search");
  expect(await monitor.flush()).toBe(false);
  await monitor.close();
  expect(faults).toContainEqual(expect.stringContaining("the buffer for the server is full"));
  expect(monitor.forwarding).toMatchObject({ delivered: 0, dropped: 8 });
});

test.each([undefined, ""])("with the url %j nothing is forwarded, and the monitor acts by itself", async (url) => {
  const monitor = new HealthMonitor({ url, logger: null, health: { onAnomaly: "pause" } });
  repeat(monitor);
  expect([monitor.state, monitor.forwarding, await monitor.flush()]).toEqual(["suspended", undefined, true]);
});
