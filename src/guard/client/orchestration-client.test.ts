import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { startRelay } from "../../../test/relay.js";
import { serve, stuckRun } from "../../../test/serve.js";
import { ROUTES } from "../../server/http/routes/routes.js";
import { OrchestrationClient } from "./orchestration-client.js";
import { OrchestrationError } from "./orchestration-error.js";

const TOKENS = { admin: "admin-0123456789", read: "read-0123456789" };
const failureOf = (request: Promise<unknown>) =>
  request.then(
    () => expect.unreachable(),
    (error) => error,
  );

async function withStuckAgent(agent = "orders", run = "r1") {
  const served = await serve();
  const client = new OrchestrationClient({ url: served.url });
  const answer = await client.sendEvents(stuckRun(agent, run));
  return { ...served, client, answer };
}

test("has a method for every route but the dashboard and the sinks for logs and metrics", () => {
  const missing = ROUTES.map(({ id }) => id).filter((id) => !(id in OrchestrationClient.prototype));
  expect(missing.sort()).toEqual(["exportLogs", "exportMetrics", "getDashboard", "getDashboardAsset"]);
});

test("takes an operator from an anomaly through a new config to the resume", async () => {
  const { client, answer } = await withStuckAgent();
  expect(answer).toMatchObject({ accepted: 8, findings: [{ type: "stuck" }] });
  expect(await client.suspendProcess("orders", "a look")).toEqual({ name: "orders", suspended: true });
  expect(await client.listProcesses()).toMatchObject({ total: 1, processes: [{ suspended_reason: "a look" }] });
  expect(await client.getAnomalies("orders")).toMatchObject({ count: 1, anomalies: [{ type: "stuck" }] });
  const preview = await client.previewConfig("orders", { health: { stuckThreshold: 5 } });
  expect(preview.removed).toMatchObject([{ type: "stuck" }]);
  expect(await client.updateHealth("orders", { stuckThreshold: 5 })).toMatchObject({ health_updated: true });
  expect((await client.getConfig("orders")).overrides).toEqual({ health: { stuckThreshold: 5 } });
  expect((await client.updateConfig("orders", { health: { loopWindow: 30 } })).settings.health.loopWindow).toBe(30);
  expect((await client.resetConfig("orders")).overrides).toEqual({});
  expect(await client.clearAnomalies("orders")).toMatchObject({ anomalies_cleared: 1 });
  await client.resumeProcess("orders");
  expect(await client.getProcess("orders")).toMatchObject({ state: "running", health_anomalies: 0 });
  const { entries } = await client.getJournal("orders", { type: "state_change", limit: 1 });
  expect(entries).toMatchObject([{ data: { to: "running" } }]);
});

test("reads scores, findings, runs, reports, stats, notifications and metrics", async () => {
  const { client } = await withStuckAgent();
  await client.sendEvents(stuckRun("orders", "r2"));
  expect(await client.listScorecards()).toMatchObject([{ agentId: "orders" }]);
  expect((await client.getScorecard("orders")).signals.runs).toBe(2);
  expect((await client.getScoreHistory("orders", { since: "1h" })).points).not.toEqual([]);
  expect((await client.getProgress("orders")).toolRepetitions).toEqual({ search: 1 });
  const first = await client.listFindings({ severity: ["high", "medium"], since: new Date(1e12), limit: 1 });
  const second = await client.listFindings({ limit: 1, cursor: first.nextCursor });
  expect([...first.items, ...second.items].map(({ run }) => run).sort()).toEqual(["r1", "r2"]);
  expect((await client.listRuns({ agent: "orders", status: "ok" })).items).toHaveLength(2);
  expect((await client.getRun("orders", "r1", { limit: 3 })).timeline).toHaveLength(3);
  expect(await client.getRunReport("orders", "r1", { format: "html" })).toMatch(/^<!doctype html>/i);
  expect(await client.getStats({ bucket: "1h" })).toMatchObject({ total: 2, runs: { ok: 2 } });
  expect((await client.listNotifications({ type: "health.anomaly" })).items).toHaveLength(2);
  expect(await client.getMetrics()).toContain('"orders"');
  expect(await client.getServerHealth()).toEqual({ status: "ok" });
  expect(await client.getOpenApi()).toHaveProperty("paths");
  expect(await client.exportTraces({ resourceSpans: [] })).toEqual({});
});

test("registers and deletes an agent, and passes on the server's refusals", async () => {
  const { client } = await withStuckAgent();
  expect(await client.registerProcess("nightly", { expectEvery: "1d" })).toMatchObject({ name: "nightly" });
  for (const verb of ["start", "stop", "restart", "trigger"] as const) {
    expect(await failureOf(client[`${verb}Process`]("nightly"))).toMatchObject({ status: 409, code: "conflict" });
  }
  await client.deleteProcess("nightly");
  const error = await failureOf(client.getProcess("nightly"));
  expect(error).toBeInstanceOf(OrchestrationError);
  expect(error).toMatchObject({ status: 404, code: "not_found", message: 'There is no agent "nightly".' });
  await expect(client.updateHealth("orders", { stuckThreshold: 0 })).rejects.toMatchObject({ status: 422 });
  await expect(client.retryDelivery("none")).rejects.toThrow('no delivery "none"');
  await expect(client.exportTraces({ spans: [] })).rejects.toMatchObject({ code: "bad_request" });
});

test("sends payloads that JSON cannot hold, and names the event that is rejected", async () => {
  const { client } = await withStuckAgent();
  const args: Record<string, unknown> = { count: 1n };
  args.self = args;
  const answer = await client.sendEvents([{ type: "tool_call", tool: "add", args }, { type: "tool_call" }]);
  expect(answer).toMatchObject({ accepted: 1, rejected: [{ index: 1 }] });
});

test.each([
  "claude-code/shop",
  "a b?c#d&e",
  "100%",
  "%2F",
  "ünï 日本",
  "...",
  "../orders",
  ".",
  "..",
  "~.",
  "~~..",
  "~",
])("the name %s reaches its own agent and run", async (name) => {
  const { client } = await withStuckAgent(name, name);
  expect((await client.getProcess(name)).name).toBe(name);
  expect((await client.getScorecard(name)).agentId).toBe(name);
  expect((await client.getRun(name, name)).run).toBe(name);
  expect((await client.listRuns({ agent: name })).items).toHaveLength(1);
});

test("an empty name, which would reach another route, is refused", async () => {
  const { url, requests } = await startRelay(undefined);
  await expect(new OrchestrationClient({ url }).deleteProcess("")).rejects.toMatchObject({
    code: "invalid_argument",
  });
  expect(requests).toEqual([]);
});

test("keeps the path of a server behind a proxy", async () => {
  const { url, requests } = await startRelay(undefined, (_, response) => response.end("{}"));
  await new OrchestrationClient({ url: `${url}/telltale/` }).getStats({ agent: undefined });
  expect(requests[0].path).toBe("/telltale/api/v1/stats");
});

describe("a failure says what to do", () => {
  test("with a token that is missing, wrong or too weak", async () => {
    const { url } = await serve({ server: { tokens: TOKENS } });
    const pause = (token?: string) => failureOf(new OrchestrationClient({ url, token }).suspendProcess("orders"));
    expect(await pause()).toMatchObject({ status: 401, message: expect.stringContaining("needs a token") });
    expect(await pause("wrong-0123456789")).toMatchObject({
      code: "unauthorized",
      message: expect.stringContaining("does not know the token"),
    });
    expect(await pause(TOKENS.read)).toMatchObject({ status: 403, message: expect.stringContaining("admin token") });
    expect(await pause(`${TOKENS.admin}\n`)).toMatchObject({ status: 404 });
  });

  test("with a server that has gone", async () => {
    const { url, server } = await serve();
    await server.close();
    const error = await failureOf(new OrchestrationClient({ url }).listProcesses());
    expect(error).toMatchObject({ status: 0, code: "unreachable", isTransient: true });
    expect(error.message).toContain(`${url} cannot be reached (ECONNREFUSED). Start it with "telltale serve"`);
  });

  test.each([
    ["no answer", () => undefined, "timeout"],
    ["an answer that never ends", (response) => response.write("{"), "timeout"],
    ["a web page", (response) => response.end("<html>"), "invalid_answer"],
    ["another service's JSON", (response) => response.end('{"ok":true}'), "invalid_answer"],
    ["a proxy's error page", (response) => response.writeHead(503).end("<html>"), "unavailable"],
  ])("with %s", async (_, reply, code) => {
    const { url } = await startRelay(undefined, (_, response) => reply(response));
    const client = new OrchestrationClient({ url, timeoutMs: code === "timeout" ? 100 : undefined });
    await expect(client.sendEvents({ type: "heartbeat" })).rejects.toMatchObject({
      code,
      message: expect.stringContaining(url),
    });
  });

  test("with a redirect, which is not followed", async () => {
    const elsewhere = await startRelay(undefined);
    const { url } = await startRelay(undefined, (_, response) =>
      response.writeHead(307, { location: elsewhere.url }).end(),
    );
    await expect(new OrchestrationClient({ url }).listProcesses()).rejects.toMatchObject({
      status: 307,
      code: "redirect",
    });
    expect(elsewhere.requests).toEqual([]);
  });
});

test("the token shows in no error and not in the client", async () => {
  const { url } = await startRelay(undefined, ({ headers }, response) =>
    response
      .writeHead(400)
      .end(JSON.stringify({ error: { code: "bad_request", message: `\u001b[2J${headers.authorization}` } })),
  );
  const client = new OrchestrationClient({ url, token: TOKENS.admin });
  expect((await failureOf(client.listProcesses())).message).toBe("\\u001b[2JBearer [token]");
  expect(inspect(client, { depth: 9, showHidden: true })).not.toContain(TOKENS.admin);
  const wrong = [
    { url, token: `${TOKENS.admin}\nx` },
    { url: TOKENS.admin },
    { url: `${url}?token=${TOKENS.admin}` },
    { url: url.replace("//", `//me:${TOKENS.admin}@`) },
  ];
  for (const options of wrong) {
    const error = await failureOf((async () => new OrchestrationClient(options))());
    expect(error.code).toBe("invalid_argument");
    expect(inspect(error)).not.toContain(TOKENS.admin);
  }
});
