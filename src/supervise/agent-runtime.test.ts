import { expect, onTestFinished, test, vi } from "vitest";
import { runtimeContract } from "../../test/runtime-contract.js";
import { AgentRuntime } from "./agent-runtime.js";

const handler = () => "The three feeds hold nothing that is new.";

runtimeContract(async (runtime) => {
  onTestFinished(() => runtime.stop());
  await runtime.start();
});

test("1,000 triggers wait out a pause in order, and the next is a dead letter", async () => {
  const seen = [];
  const runtime = new AgentRuntime({ logger: null });
  const process = runtime.addProcess({ name: "feeds", handler: ({ payload }) => seen.push(payload) && handler() });
  await process.start();
  await process.suspend();
  const payloads = Array.from({ length: 1000 }, (_, index) => index);
  for (const payload of payloads) await process.inject({ payload });
  await expect(process.inject({ payload: "late" })).rejects.toMatchObject({ code: "queue_full" });
  expect(await process.journal({ type: "dead_letter" })).toMatchObject([{ data: { payload: "late" } }]);
  await process.resume();
  await process.idle();
  expect(seen).toEqual(payloads);
  expect(await process.journal({ limit: 5000 })).toHaveLength(1000);
});

test("one process that cannot be set up starts none", async () => {
  const runtime = new AgentRuntime({ logger: null });
  runtime.addProcess({ name: "feeds", handler });
  runtime.addProcess({ name: "lost", command: ["./no-such-program"] });
  await expect(runtime.start()).rejects.toThrow("no-such-program");
  expect(runtime.status().map(({ state }) => state)).toEqual(["created", "created"]);
});

test("a process's config outranks the runtime's, and a listener that throws harms nothing", async () => {
  const logger = { warn: vi.fn(), error: vi.fn() };
  const runtime = new AgentRuntime({ logger, health: { onAnomaly: "pause", emptyThreshold: 5 } });
  const process = runtime.addProcess({ name: "feeds", handler: () => "OK.", health: { emptyThreshold: 2 } });
  runtime.on("health.anomaly", () => JSON.parse("{"));
  await runtime.start();
  await Promise.all([process.inject(), process.inject()]);
  await process.idle();
  expect(process.status().state).toBe("suspended");
  expect(logger.error).toHaveBeenCalledWith(expect.stringContaining("a listener to health.anomaly failed"));
});

test("a journal in the store needs a server", async () => {
  const process = new AgentRuntime().addProcess({ name: "feeds", handler, journal: { backend: "store" } });
  await expect(process.start()).rejects.toThrow("startServer");
});
