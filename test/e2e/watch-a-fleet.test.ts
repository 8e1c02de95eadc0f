import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { context, trace } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeWithPrograms, freePort, startProgram } from "../programs.js";
import { serve, stuckRun } from "../serve.js";
import { BIN, folderWith } from "./telltale.js";

const SECRET = `whsec_${Buffer.from("a key that only this test knows").toString("base64")}`;
const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 100 });
const getJson = async (url: string) => (await fetch(url)).json();

/** An agent that asks for the same order four times and gets the same error, traced with the real SDK. */
async function runLoopingAgent(exporter) {
  // Batches of two, so that the trace arrives in several requests with its root last.
  const provider = new NodeTracerProvider({
    spanProcessors: [new BatchSpanProcessor(exporter, { maxExportBatchSize: 2 })],
  });
  const tracer = provider.getTracer("shop");
  const named = { "gen_ai.agent.name": "support" };
  let now = Date.now() - 1000;
  const root = tracer.startSpan("invoke_agent", {
    startTime: now,
    attributes: { ...named, "gen_ai.operation.name": "invoke_agent" },
  });
  for (let call = 0; call < 4; call++) {
    const attributes = {
      ...named,
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": "get_order",
      "gen_ai.tool.call.arguments": '{"id":"#1042"}',
    };
    now += 100;
    const span = tracer.startSpan(
      "execute_tool",
      { startTime: now, attributes },
      trace.setSpan(context.active(), root),
    );
    span.setStatus({ code: 2, message: "an order id has only digits" }).end(now + 50);
  }
  root.end(now + 100);
  tracer.startSpan("GET /cart").end();
  await provider.shutdown();
}

async function receiveWebhooks() {
  const received = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    received.push({ body, headers: request.headers });
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { received, url: `http://127.0.0.1:${server.address().port}/hook` };
}

async function startCommand(cwd: string, port: number, env: object) {
  const child = spawn(process.execPath, [BIN, "serve", "--port", String(port)], {
    cwd,
    env: { TELLTALE_HOME: cwd, ...env },
    stdio: "ignore",
  });
  const exited = once(child, "exit");
  const end = async (signal: NodeJS.Signals) => child.kill(signal) && (await exited)[0];
  onTestFinished(async () => void (await end("SIGKILL")));
  await until(async () => expect((await fetch(`http://127.0.0.1:${port}/api/v1/health`)).ok).toBe(true));
  return end;
}

test("a looping agent gives a finding, a metric, a changed scorecard and one signed webhook, and all survive a restart", async () => {
  const hook = await receiveWebhooks();
  const cwd = folderWith({
    "telltale.yaml": [
      "server: { spanHold: 0.5s }",
      "health: { onAnomaly: pause }",
      "notifications:",
      `  - { url: "${hook.url}", secret: "\${HOOK_SECRET}", events: [health.anomaly] }`,
      "detectors: { repeated_failure: { enabled: false } }",
    ].join("\n"),
  });
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const expectAllOfIt = async () => {
    expect((await getJson(`${url}/api/v1/findings`)).items).toMatchObject([
      { type: "stuck", agent: "support", count: 4 },
    ]);
    expect(await (await fetch(`${url}/metrics`)).text()).toMatch(
      /^telltale_agent_tool_error_rate\{agent="support"\} 1$/m,
    );
    expect(await getJson(`${url}/agents/health`)).toMatchObject([
      { agentId: "support", status: "degraded", scores: { efficiency: 0 } },
    ]);
    expect(await getJson(`${url}/api/v1/processes/support`)).toMatchObject({ state: "suspended", health_anomalies: 1 });
    expect((await getJson(`${url}/api/v1/notifications?type=health.anomaly`)).items).toMatchObject([
      { deliveries: [{ status: "sent" }] },
    ]);
  };

  const end = await startCommand(cwd, port, { HOOK_SECRET: SECRET });
  await runLoopingAgent(new ProtobufExporter({ url: `${url}/v1/traces`, compression: "gzip" }));
  await until(expectAllOfIt);
  await end("SIGKILL");
  const endAgain = await startCommand(cwd, port, { HOOK_SECRET: SECRET });
  await expectAllOfIt();
  expect(await endAgain("SIGTERM")).toBe(0);

  const messages = hook.received.map(({ body, headers }) => new Webhook(SECRET).verify(body, headers));
  expect(messages).toMatchObject([
    { type: "health.anomaly", data: { type: "stuck", evidence: { tool: "get_order" } } },
  ]);
});

test.each([
  ["protobuf", ProtobufExporter, "none"],
  ["JSON", JsonExporter, "none"],
  ["gzipped JSON", JsonExporter, "gzip"],
])("the official exporter's %s gives the same findings", async (_, Exporter, compression) => {
  const { url, request } = await serve({ server: { spanHold: 0.3 } });
  await runLoopingAgent(new Exporter({ url: `${url}/v1/traces`, compression }));
  await until(async () =>
    expect((await request("GET", "/api/v1/runs")).body.items).toMatchObject([{ status: "ok", failedToolCalls: 4 }]),
  );
  const { items } = (await request("GET", "/api/v1/findings")).body;
  expect(items.map(({ type, count }) => `${type} ${count}`).sort()).toEqual(["repeated_failure 4", "stuck 4"]);
});

describeWithPrograms(["prometheus"], "Prometheus", () => {
  test("scrapes the server with a read token", async () => {
    const { url, request } = await serve({ server: { tokens: { admin: "may-do-all", read: "may-look" } } });
    await request("POST", "/api/v1/events", stuckRun("shop", "r1"), { authorization: "Bearer may-do-all" });
    const job = {
      job_name: "telltale",
      authorization: { credentials: "may-look" },
      static_configs: [{ targets: [new URL(url).host] }],
    };
    const folder = folderWith({ "prometheus.yml": { global: { scrape_interval: "200ms" }, scrape_configs: [job] } });
    const address = `127.0.0.1:${await freePort()}`;
    const flags = [`--config.file=${join(folder, "prometheus.yml")}`, `--storage.tsdb.path=${join(folder, "data")}`];
    await startProgram("prometheus", [...flags, `--web.listen-address=${address}`], `http://${address}/-/ready`);
    const query = encodeURIComponent('telltale_agent_tool_repetition_total{agent="shop",tool="search"}');
    await until(async () => {
      const { data } = await getJson(`http://${address}/api/v1/query?query=${query}`);
      expect(data.result).toMatchObject([{ value: [expect.any(Number), "1"] }]);
    });
  });
});
