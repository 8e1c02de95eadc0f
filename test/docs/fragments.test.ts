// The examples that take a run, a client or a request for granted. Those of the adapters have a file of their own.
import { expect, onTestFinished, test, vi } from "vitest";
import { startScriptedModel } from "../../examples/scripted-model.mjs";
import { HealthMonitor, OrchestrationClient } from "../../src/index.js";
import { startReceiver } from "../receivers.js";
import { serve, stuckRun } from "../serve.js";
import { block } from "./pages.js";
import { runFragment } from "./run-fragment.js";

const SOON = { timeout: 30_000 };

test("the signature check takes a real delivery, and refuses one that was changed", async () => {
  const secret = `whsec_${"a".repeat(32)}`;
  const receiver = await startReceiver();
  const { request } = await serve({ notifications: [{ url: receiver.url, secret, events: ["health.anomaly"] }] });
  await request("POST", "/api/v1/events", stuckRun("orders", "r1"));
  await expect.poll(receiver.types, SOON).toEqual(["health.anomaly"]);
  const [{ body, headers }] = receiver.requests;
  const verify = (rawBody: string) =>
    runFragment(block("notifications ts 1"), { rawBody, headers, process: { env: { WEBHOOK_SECRET: secret } } });

  expect((await verify(body)).notification).toMatchObject({ type: "health.anomaly", data: { agent: "orders" } });
  await expect(verify(body.replace("orders", "refunds"))).rejects.toThrow("No matching signature");
});

test("a run that has ended reports its finding, in Markdown and in HTML", async () => {
  const run = new HealthMonitor({ agent: "orders", logger: null }).startRun();
  for (let turn = 0; turn < 3; turn++) run.toolCall("search", { q: "blue mug" }).result("3 mugs");
  run.end({ reply: "There are three mugs." });
  const report = vi.fn((options) => run.report(options));
  await runFragment(block("reports ts 1"), { run: { report } });
  expect(report.mock.results.map(({ value }) => value)).toEqual([
    expect.stringMatching(/^# .*3 times in a row/s),
    expect.stringMatching(/^<!doctype html>.*3 times in a row/is),
  ]);
});

test("the deployed model gets its instructions, and is paused by its empty replies", async () => {
  const model = await startScriptedModel(["OK."]);
  onTestFinished(model.close);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("OPENAI_BASE_URL", model.baseUrl).stubEnv("OPENAI_API_KEY", "scripted");
  const client = new OrchestrationClient({ url: (await serve()).url });
  await runFragment(block("runtime js 2"), { client });

  for (const payload of ["news", "blog", "jobs"]) await client.triggerProcess("digest", { payload });
  await expect.poll(() => client.getProcess("digest"), SOON).toMatchObject({ state: "suspended" });
  expect(model.requests[0].messages[0]).toEqual({ role: "system", content: expect.stringContaining("Summarise") });
});
