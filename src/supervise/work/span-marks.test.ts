import { expect, test } from "vitest";
import { freePort } from "../../../test/free-port.js";
import { agent, request as exportOf, tool } from "../../../test/otlp-spans.js";
import { serve } from "../../../test/serve.js";
import { nodeCommand } from "../../../test/work-bench.js";
import { AgentRuntime } from "../agent-runtime.js";
import { spanMarks } from "./span-marks.js";

const NAME = "Köln, night=1";
/** Its provider is built by hand, and so reads no resource attributes from the environment. */
const LOOPING = `
  import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
  import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
  const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
  provider.register();
  const tracer = provider.getTracer("test");
  const attributes = { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "Assistant" };
  await tracer.startActiveSpan("agent", { attributes }, async (root) => {
    for (let round = 0; round < 3; round++) {
      await new Promise((resolve) => setTimeout(resolve, 5));
      tracer.startSpan("tool", { attributes: {
        "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search",
        "gen_ai.tool.call.arguments": "{}", "gen_ai.tool.call.result": "nothing",
      } }).end();
    }
    root.end();
  });
  await provider.shutdown();
  console.log("The search found nothing that is new.");`;

test("a supervised program's spans are its process's, below the run that made them", { timeout: 60_000 }, async () => {
  const port = await freePort();
  const runtime = new AgentRuntime();
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}` };
  runtime.addProcess({ name: NAME, command: nodeCommand(LOOPING), env });
  const { request } = await serve({ server: { port, spanHold: 1 } }, { runtime });
  await request("POST", `/api/v1/processes/${encodeURIComponent(NAME)}/trigger`, {});
  const runs = async () => (await request("GET", "/api/v1/runs")).body.items;
  await expect.poll(runs, { timeout: 50_000 }).toMatchObject([{ status: "ok" }, { status: "ok" }]);
  const [traced, own] = await runs();
  expect(traced).toMatchObject({ agent: NAME, parent: own.run, toolCalls: 3, worst: "medium", wouldHave: true });
  const { processes } = (await request("GET", "/api/v1/processes")).body;
  expect(processes).toMatchObject([{ name: NAME, invocation_count: 1, open_anomalies: 1 }]);
  expect(processes[0].pause_warning).toBeUndefined();
});

test("the marks of a resource outrank every name in its spans", async () => {
  const { request } = await serve({ server: { spanHold: 0 } });
  const body = exportOf(agent([1, 0, 0, 9], "planner"), agent([2, 1, 1, 8], "helper"), tool([3, 2, 2, 3], "search"));
  const marks = { "telltale.agent": "feeds", "telltale.run": "r1" };
  for (const { resource } of body.resourceSpans)
    resource.attributes.push(...Object.entries(marks).map(([key, stringValue]) => ({ key, value: { stringValue } })));
  await request("POST", "/v1/traces", body);
  const runs = async () => (await request("GET", "/api/v1/runs")).body.items;
  await expect.poll(runs, { timeout: 20_000 }).toHaveLength(2);
  const [helper, planner] = await runs();
  expect([helper, planner]).toMatchObject([
    { agent: "feeds", parent: planner.run },
    { agent: "feeds", parent: "r1" },
  ]);
});

test("a coding agent's own log records are its process's too", async () => {
  const { request } = await serve({ server: { spanHold: 0 } });
  const attributes = { "event.name": "claude_code.user_prompt", "session.id": "s1", prompt: "Sort the mail." };
  const logs = {
    resourceLogs: [{ scopeLogs: [{ logRecords: [{ timeUnixNano: `${Date.now()}000000`, attributes }] }] }],
  };
  await request("POST", "/v1/logs", logs, { "telltale-agent": "mail", "telltale-run": "r1" });
  const runs = async () => (await request("GET", "/api/v1/runs")).body.items;
  await expect.poll(runs, { timeout: 20_000 }).toMatchObject([{ agent: "mail", parent: "r1" }]);
});

test("what the program's variables hold stays, and the headers for another machine are left alone", () => {
  const env = { OTEL_RESOURCE_ATTRIBUTES: "team=ops", OTEL_EXPORTER_OTLP_HEADERS: "key=1" };
  const attributes = { OTEL_RESOURCE_ATTRIBUTES: "team=ops,telltale.agent=a%2Cb,telltale.run=r" };
  const marksFor = (endpoint?: string) => spanMarks({ ...env, OTEL_EXPORTER_OTLP_ENDPOINT: endpoint }, "a,b", "r");
  expect([marksFor(), marksFor("https://localhost.example")]).toEqual([attributes, attributes]);
  expect(marksFor("localhost:5000").OTEL_EXPORTER_OTLP_HEADERS).toBe("key=1,telltale-agent=a%252Cb,telltale-run=r");
});
