import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { PYTHON } from "../../scripts/set-up-python.mjs";
import { AgentRuntime } from "../../src/runtime.js";
import { SpanIntake } from "../../src/server/fleet/spans/span-intake.js";
import { StoreError } from "../../src/server/store/store.js";
import { ROOT } from "../e2e/telltale.js";
import { serve } from "../serve.js";
import { describeWithPython, python } from "./environment.js";

vi.setConfig({ testTimeout: 120_000 });

const PROGRAM = join(ROOT, "python", "tests", "otlp_exporter.py");
const ADMIN = { authorization: "Bearer all" };
const PATIENTLY = { timeout: 90_000 };

/** A server with tokens, and the variables that point the exporters at it. */
async function serveGrpc() {
  const tokens = { ingest: "send", admin: "all" };
  const { server, request } = await serve({ server: { grpcPort: 0, spanHold: 1, tokens } });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: server.grpcUrl,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20send",
    OTEL_EXPORTER_OTLP_TIMEOUT: "60",
    OTEL_SERVICE_NAME: "shop",
  };
  const get = async (path: string) => (await request("GET", `/api/v1/${path}`, undefined, ADMIN)).body;
  return { env, get };
}

describeWithPython("Python's official gRPC exporters", () => {
  test("send spans, logs and metrics in gzip without a complaint, and the loop is found", async () => {
    const { env, get } = await serveGrpc();
    const ended = await python([PROGRAM], { env: { ...env, OTEL_EXPORTER_OTLP_COMPRESSION: "gzip" } });
    expect(ended).toMatchObject({ status: 0, stderr: "" });
    await expect.poll(() => get("runs"), PATIENTLY).toMatchObject({ items: [{ agent: "shop", status: "ok" }] });
    const { timeline, findings } = await get(`runs/shop/${(await get("runs")).items[0].run}`);
    expect(findings).toMatchObject([{ type: "stuck", count: 3 }]);
    // Only the log record has the model's words.
    expect(JSON.stringify(timeline)).toContain("There is no tea in the shop.");
  });

  test("wait as long as a server in trouble asks, and lose nothing", async () => {
    const { env, get } = await serveGrpc();
    const { accept } = SpanIntake.prototype;
    let refusals = 1;
    const spy = vi.spyOn(SpanIntake.prototype, "accept").mockImplementation(async function (spans, sender) {
      if (!spans[0].log && refusals-- > 0) throw new StoreError("The disk is full.");
      return accept.call(this, spans, sender);
    });
    onTestFinished(() => spy.mockRestore());
    const { stderr } = await python([PROGRAM], { env });
    // Without the hint, it would wait about one second.
    expect(stderr).toMatch(/UNAVAILABLE.*retrying in 3\.00s/);
    await expect.poll(() => get("findings"), PATIENTLY).toMatchObject({ items: [{ type: "stuck", count: 3 }] });
  });

  test("send a supervised program's spans for its process, by the marks on their resource", async () => {
    const { env, get } = await serveGrpc();
    // Headers for each signal outrank the common ones, which leaves the resource as the only mark.
    const headers = ["TRACES", "LOGS"].map((signal) => [
      `OTEL_EXPORTER_OTLP_${signal}_HEADERS`,
      env.OTEL_EXPORTER_OTLP_HEADERS,
    ]);
    const runtime = new AgentRuntime({ logger: null });
    onTestFinished(() => runtime.stop());
    const own = { ...env, no_proxy: "127.0.0.1", ...Object.fromEntries(headers) };
    const night = runtime.addProcess({ name: "Köln, night", command: [PYTHON, PROGRAM], env: own });
    await runtime.start();
    await night.inject();
    await expect
      .poll(() => get("findings"), PATIENTLY)
      .toMatchObject({ items: [{ type: "stuck", agent: "Köln, night" }] });
    expect((await get("processes")).total).toBe(1);
  });
});
