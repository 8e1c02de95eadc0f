import { expect, test } from "vitest";
import { serve, stuckRun } from "../../../../test/serve.js";
import { ROUTES } from "./routes.js";

const ALL = "/api/v1/processes";
const EVENTS = "/api/v1/events";

async function withWorker(config = {}) {
  const { request } = await serve(config);
  await request("POST", EVENTS, stuckRun("worker", "r1"));
  const ask = (method: string, path = "", body?: unknown) => request(method, `${ALL}/worker${path}`, body);
  return { request, ask, get: async (path = "") => (await ask("GET", path)).body };
}

test("an agent is registered once, with its config, and can be deleted", async () => {
  const { request } = await serve();
  const body = { name: "nightly", expect_every: "1d", health: { stuck_threshold: 5 } };
  const created = await request("POST", ALL, body);
  expect(created).toMatchObject({ status: 201, body: { name: "nightly", kind: "observed", state: "running" } });
  expect((await request("GET", ALL)).body).toEqual({ processes: [created.body], total: 1 });
  const { overrides } = (await request("GET", `${ALL}/nightly/config`)).body;
  expect(overrides).toEqual({ expectEvery: 86_400, health: { stuckThreshold: 5 } });
  expect(await request("POST", ALL, body)).toMatchObject({ status: 409, body: { error: { code: "conflict" } } });
  expect(await request("DELETE", `${ALL}/nightly`)).toMatchObject({ status: 204, text: "" });
  expect((await request("GET", ALL)).body.total).toBe(0);
});

test("whatever would run code, or is wrong, registers nothing", async () => {
  const { request } = await serve();
  const reference = ["$", "{HOME}"].join("");
  for (const [fields, message] of [
    [{ command: ["true"] }, '"command" can come only from a file'],
    [{ module: "./agent.js" }, '"module" can come only from a file'],
    [{ base_url: "http://127.0.0.1:1" }, '"base_url" can come only from a file'],
    [{ instructions: "Be brief." }, "supervised"],
    [{ restart_policy: { policy: "on_failure" } }, "supervised"],
    [{ health: { silent_replies: [reference] } }, "references"],
    [{ name: reference }, "references"],
    [{ server: { port: 1 } }, "only in the config file"],
    [{ health: { stuck_threshold: 1 } }, "whole number"],
    [{ name: undefined }, '"name"'],
    [{ name: "" }, '"name"'],
    [{ name: "n".repeat(201) }, '"name"'],
  ] as const) {
    const { status, body } = await request("POST", ALL, { name: "new", ...fields });
    expect([status, body.error.message], message).toEqual([422, expect.stringContaining(message)]);
  }
  for (const body of ["", "{", "[]", "null"]) expect((await request("POST", ALL, body)).status).toBe(400);
  expect((await request("GET", ALL)).body.total).toBe(0);
});

test("a suspended agent learns of it from its next batch, and the journal has the story", async () => {
  const { request, ask, get } = await withWorker();
  const state = async () => (await request("POST", EVENTS, { type: "heartbeat", agent: "worker" })).body.agents.worker;
  expect((await ask("POST", "/suspend", { reason: 7 })).status).toBe(400);
  expect((await ask("POST", "/suspend", { reason: "deploying" })).body).toEqual({ name: "worker", suspended: true });
  expect(await state()).toEqual({ state: "suspended", reason: "deploying" });
  expect((await ask("POST", "/resume")).body).toEqual({ name: "worker", resumed: true });
  expect(await state()).toEqual({ state: "running" });
  await ask("POST", "/suspend");
  expect(await get()).toMatchObject({ state: "suspended", suspended_reason: "paused by a person" });
  const types = async (query: string) => (await get(`/journal${query}`)).entries.map((entry) => entry.entry_type);
  expect(await types("")).toEqual(["invocation_result", "state_change", "state_change", "state_change"]);
  expect(await types("?level=full&limit=2")).toEqual(["heartbeat", "state_change"]);
  expect(await get("/journal?type=invocation_result")).toMatchObject({
    count: 1,
    entries: [{ data: { response: "There are three mugs." } }],
  });
});

test("an anomaly is open until its incident is resolved, cleared or not", async () => {
  const { request, ask, get } = await withWorker();
  await ask("DELETE", "/health/anomalies");
  expect((await get("/health/anomalies?open=true")).anomalies).toMatchObject([{ type: "stuck", run: "r1", step: 7 }]);
  await request("POST", EVENTS, { type: "run_end", agent: "worker", run: "r2", reply: "There are three mugs." });
  const [{ incident }] = (await get("/health/anomalies?open=true")).anomalies;
  await request("POST", `/api/v1/incidents/${incident}/resolve`);
  expect((await get("/health/anomalies?open=true")).anomalies).toEqual([]);
});

test("clearing the anomalies does not resume", async () => {
  const { ask, get } = await withWorker({ health: { onAnomaly: "pause" } });
  expect(await get("/health/anomalies")).toMatchObject({ name: "worker", count: 1, anomalies: [{ type: "stuck" }] });
  expect((await ask("DELETE", "/health/anomalies")).body).toEqual({ name: "worker", anomalies_cleared: 1 });
  expect(await get()).toMatchObject({ state: "suspended", health_anomalies: 0 });
});

test.each(["stuck_threshold", "stuckThreshold"])("a change of %s holds for the next run", async (key) => {
  const { request, ask } = await withWorker();
  const { body } = await ask("PATCH", "/health", { [key]: 4 });
  expect(body).toEqual({ name: "worker", health_updated: true, effective_from: "immediate" });
  expect((await request("POST", EVENTS, stuckRun("worker", "r2"))).body.findings).toEqual([]);
});

test("a wrong change, and a preview, change nothing", async () => {
  const { ask, get } = await withWorker();
  expect(await ask("PATCH", "/health", { stuck_threshold: 4, loop_window: 1 })).toMatchObject({
    status: 422,
    body: { error: { code: "invalid_config", message: expect.stringMatching(/loop_?window/i) } },
  });
  expect((await ask("PATCH", "/health", null)).status).toBe(400);
  expect((await ask("PATCH", "/config", { notifications: [] })).status).toBe(422);
  expect((await ask("POST", "/config/preview", { guard: { mode: "x" } })).status).toBe(422);
  const { body } = await ask("POST", "/config/preview", { health: { stuckThreshold: 4 } });
  expect(body).toMatchObject({ runs: 1, added: [], removed: [{ type: "stuck" }] });
  expect((await get("/config")).overrides).toEqual({});
});

test("a change outranks the file until it is reset", async () => {
  const { ask } = await withWorker({ guard: { mode: "observe" } });
  const changed = await ask("PATCH", "/config", { guard: { mode: "enforce" } });
  expect([changed.body.settings.guard.mode, changed.body.overrides]).toEqual([
    "enforce",
    { guard: { mode: "enforce" } },
  ]);
  const reset = await ask("DELETE", "/config");
  expect([reset.body.settings.guard.mode, reset.body.overrides]).toEqual(["observe", {}]);
});

test.each(["start", "stop", "restart", "trigger"])("nobody can %s an observed agent", async (verb) => {
  const { ask } = await withWorker();
  const { status, body } = await ask("POST", `/${verb}`, { payload: "go" });
  expect([status, body.error.message]).toEqual([409, expect.stringContaining("runs elsewhere")]);
});

test("a name may hold anything", async () => {
  const { request } = await serve();
  for (const name of [
    "team/orders",
    "a/health",
    "health",
    "100%",
    "a%2Fb",
    "a b+c?d#e",
    "注文🙂",
    "a\\b",
    "__proto__",
  ]) {
    await request("POST", EVENTS, stuckRun(name, name));
    const part = encodeURIComponent(name);
    expect((await request("GET", `${ALL}/${part}`)).body.name).toBe(name);
    expect((await request("GET", `/agents/${part}/health`)).body.agentId).toBe(name);
    expect((await request("GET", `/api/v1/runs/${part}/${part}`)).body).toMatchObject({ agent: name, run: name });
    expect((await request("GET", `/api/v1/findings?agent=${part}`)).body.items).toMatchObject([{ agent: name }]);
  }
});

test("every route that takes a name answers 404 for an unknown one", async () => {
  const { request } = await serve();
  for (const { method, path, body } of ROUTES.filter((route) => route.path.includes("{"))) {
    const answer = await request(method, path.replace(/\{\w+\}/g, "nobody"), body && {});
    const error = { code: "not_found", message: expect.stringContaining('"nobody"') };
    expect([answer.status, answer.body], `${method} ${path}`).toEqual([404, { error }]);
  }
});
