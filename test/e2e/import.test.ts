import { appendFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Config } from "../../src/core/config/settings.js";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { startReceiver } from "../receivers.js";
import { startRelay } from "../relay.js";
import { serve, stuckRun } from "../serve.js";
import { commandFor } from "./running-node.js";
import { folderWith } from "./telltale.js";

const lines = (events: object[]) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
const quietRun = (agent: string, run: string) => stuckRun(agent, run).filter((_, index) => index < 3 || index === 7);

async function importing(
  files: Parameters<typeof folderWith>[0],
  config?: Config,
  interfere?: Parameters<typeof startRelay>[1],
) {
  const { url } = await serve(config);
  const relay = await startRelay(url, interfere);
  const cwd = folderWith(files);
  const run = commandFor(relay.url, { cwd });
  const client = new OrchestrationClient({ url });
  const load = async (path = ".", input?: string) =>
    JSON.parse((await run(["import", path, "--format", "json"], { input })).stdout);
  const steps = async () => (await client.listRuns()).items.map((each) => each.steps).sort();
  return { cwd, run, client, load, steps, requests: relay.requests };
}

test("gives the agents and findings that scan gives, whatever the order of the files", async () => {
  const at = (minute: number) => `2026-03-02T09:0${minute}:00Z`;
  const reply = (minute: number, text: string) => ({
    type: "run_end",
    agent: "feed",
    run: "r1",
    reply: text,
    time: at(minute),
  });
  const { run, client } = await importing({
    // In the order of their names, the long reply would break the streak.
    "a.jsonl": [reply(2, "OK.")],
    "b.jsonl": [reply(3, "OK.")],
    "c.jsonl": [reply(1, "There are three new items.")],
    "d.jsonl": [reply(4, "OK.")],
    "nameless.jsonl": stuckRun("", "", { id: undefined }),
    "family.jsonl": [
      { type: "run_start", agent: "lead", run: "top" },
      stuckRun("lead", "sub", { parent: "top" }),
      { type: "run_end", agent: "lead", run: "top" },
    ],
  });
  const result = await run(["import", "."]);
  expect(result).toMatchObject({
    status: 0,
    stderr: "",
    stdout: expect.stringContaining("Imported 22 events, with 3 findings"),
  });
  const scanned = JSON.parse((await run(["scan", ".", "--format", "json"])).stdout);
  const shown = (findings) => findings.map(({ agent, type, step, time }) => [agent, type, step, time].join()).sort();
  expect(shown((await client.listFindings()).items)).toEqual(shown(scanned.findings));
  const names = (scorecards) => scorecards.map(({ agentId }) => agentId);
  expect(names(await client.listScorecards())).toEqual(names(scanned.scorecards));
  const child = (await client.listRuns({ agent: "lead" })).items.find(({ parent }) => parent);
  expect((await client.getRun("lead", child.parent)).children).toMatchObject([{ run: child.run }]);
});

test("sends the events of overlapping runs in the order of their times, as scan judges them", async () => {
  const response = (run: string, minute: number) => ({
    type: "model_response",
    agent: "shop",
    run,
    inputTokens: 6,
    time: `2026-03-02T09:0${minute}:00Z`,
  });
  const end = (run: string, minute: number) => ({ ...response(run, minute), type: "run_end", inputTokens: undefined });
  const config = { budget: { maxTokensPerDay: 10 } };
  const { run, client } = await importing(
    {
      "long.jsonl": [response("long", 1), end("long", 9)],
      "brief.jsonl": [response("brief", 2), end("brief", 3)],
      "telltale.yaml": JSON.stringify(config),
    },
    config,
  );
  await run(["import", "."]);
  const { findings } = JSON.parse((await run(["scan", ".", "--format", "json"])).stdout);
  const overspent = [{ type: "budget_exceeded", run: expect.stringMatching(/^brief/) }];
  expect(findings).toMatchObject(overspent);
  expect((await client.listFindings()).items).toMatchObject(overspent);
});

test("pages nobody, pauses nothing, sends no secret and leaves no file behind", async () => {
  const hook = await startReceiver();
  const files = { "a.jsonl": stuckRun("orders", "r1", { args: { password: "tulip-tulip" } }) };
  const { run, client, requests } = await importing(files, {
    health: { onAnomaly: "pause" },
    notifications: [{ url: hook.url }],
  });
  const TMPDIR = folderWith();
  await run(["import", "."], { env: { TMPDIR } });
  expect(await client.getProcess("orders")).toMatchObject({ state: "running", health_anomalies: 1 });
  expect((await client.listNotifications()).items.flatMap(({ deliveries }) => deliveries)).toEqual([]);
  expect(JSON.stringify(requests)).not.toContain("tulip");
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test("a file that is imported again, by any path and after it has grown, counts nothing twice", async () => {
  const events = [...stuckRun("orders", "r1"), { type: "heartbeat", agent: "orders" }, ...stuckRun("orders", "r2")];
  const { cwd, load, steps } = await importing({ "a.jsonl": events.slice(0, 12) });
  expect(await load()).toMatchObject({ accepted: 12, duplicate: 0, findings: 1 });
  expect(await load(join(cwd, "a.jsonl"))).toMatchObject({ accepted: 0, duplicate: 12, findings: 0 });
  appendFileSync(join(cwd, "a.jsonl"), lines(events.slice(12)));
  expect(await load("a.jsonl")).toMatchObject({ accepted: 5, duplicate: 12, findings: 1 });
  expect(await steps()).toEqual([8, 8]);
});

test("a chat that goes on after what looked like its reply loses no event", async () => {
  const call = { id: "c1", type: "function", function: { name: "search", arguments: "{}" } };
  const messages = [
    { role: "user", content: "Find a mug" },
    { role: "assistant", content: "Let me look." },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "c1", content: "3 mugs" },
    { role: "assistant", content: "There are three." },
  ];
  const { cwd, load, client } = await importing({ "chat.json": { messages: messages.slice(0, 2) } });
  await load();
  writeFileSync(join(cwd, "chat.json"), JSON.stringify({ messages }));
  expect(await load()).toMatchObject({ accepted: 4, duplicate: 3 });
  const { items } = await client.listRuns();
  expect(items).toHaveLength(1);
  expect((await client.getRun("chat", items[0].run)).timeline).toHaveLength(7);
});

test("a trajectory whose totals move on with its last step is the same file, and counts no token twice", async () => {
  const step = (action: string) => ({ thought: `I will run ${action}.`, action, observation: "done" });
  const saved = (...actions: string[]) => {
    const { length } = actions;
    const model_stats = { tokens_sent: 100 * length, tokens_received: 7 * length, instance_cost: 0.25 * length };
    return { trajectory: actions.map(step), history: [], info: { model_stats } };
  };
  const { cwd, load, client } = await importing({ "a.traj": saved("ls") });
  const { accepted } = await load();
  writeFileSync(join(cwd, "a.traj"), JSON.stringify(saved("ls", "pwd")));
  expect(await load()).toMatchObject({ accepted: 3, duplicate: accepted });
  expect((await client.listRuns()).items).toMatchObject([{ toolCalls: 2, tokens: 214, costUsd: 0.5 }]);
  writeFileSync(join(cwd, "a.traj"), JSON.stringify(saved("ls", "pwd", "id", "date")));
  await load();
  expect(await load()).toMatchObject({ accepted: 0 });
  expect((await client.listRuns()).items).toMatchObject([{ toolCalls: 4, tokens: 428, costUsd: 1 }]);
});

test("a file with usage on every response keeps all of it when it grows", async () => {
  const response = (inputTokens: number) => ({ type: "model_response", agent: "shop", run: "r1", inputTokens });
  const { cwd, load, client } = await importing({ "a.jsonl": [response(10), response(200)] });
  await load();
  appendFileSync(join(cwd, "a.jsonl"), lines([response(5), response(3000)]));
  await load();
  expect((await client.listRuns()).items).toMatchObject([{ tokens: 3215 }]);
});

test("files with the same name, run ids and event ids stay apart", async () => {
  const { load, steps } = await importing({
    "one/a.jsonl": stuckRun("orders", "r1"),
    "two/a.jsonl": stuckRun("orders", "r1"),
  });
  for (const path of ["one", "two"]) expect(await load(path)).toMatchObject({ accepted: 8, findings: 1 });
  expect(await steps()).toEqual([8, 8]);
});

test.each(["a.jsonl", "-"])("another trace that begins alike at the path %s stays apart", async (path) => {
  const { cwd, load, steps } = await importing({});
  const accepted = [];
  for (const events of [stuckRun, quietRun, stuckRun, quietRun].map((make) => lines(make("orders", "r1")))) {
    writeFileSync(join(cwd, "a.jsonl"), events);
    accepted.push((await load(path, path === "-" ? events : undefined)).accepted);
  }
  expect(accepted).toEqual([8, 4, 0, 0]);
  expect(await steps()).toEqual([4, 8]);
});

test("a long trace goes in bounded batches, through a server that stumbles", async () => {
  const events = Array.from({ length: 200 }, (_, index) => stuckRun("orders", `r${index}`));
  const { load, client, requests } = await importing({ "a.jsonl": events }, {}, (_, response, count) =>
    count % 3 === 2 ? response.writeHead(503).end() : "pass",
  );
  expect(await load()).toMatchObject({ accepted: 1600, duplicate: 0, runs: 200 });
  expect((await client.getStats()).byType.stuck.count).toBe(200);
  expect(Math.max(...requests.map(({ body }) => JSON.parse(body || "[]").length))).toBe(500);
});

test("an import that breaks off says how far it got, and the next one sends the rest", async () => {
  let batches = 0;
  const events = Array.from({ length: 100 }, (_, index) => stuckRun("orders", `r${index}`));
  const { run, load } = await importing({ "a.jsonl": events }, {}, ({ body }, response) =>
    body.length > 2 && ++batches === 2 ? response.writeHead(401).end() : "pass",
  );
  expect(await run(["import", "."])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("500 of 800 events got through"),
  });
  expect(await load()).toMatchObject({ accepted: 300, duplicate: 500 });
});

test("bad input is reported as scan reports it, a rejected event with its line, and the rest is imported", async () => {
  const text = `${lines(quietRun("orders", "r1"))}{"type":"tool_call"}\n${lines([{ type: "run_end", agent: "second" }])}`;
  const { run, load } = await importing({ "a.jsonl": text }, { server: { maxAgents: 1 } });
  const { problems } = JSON.parse((await run(["scan", ".", "--format", "json"])).stdout);
  expect(problems).toHaveLength(1);
  const rejection = { source: "./a.jsonl", line: 6, message: expect.stringContaining("server.maxAgents") };
  expect(await load()).toMatchObject({ accepted: 4, rejected: 1, problems: [...problems, rejection] });
  expect(await run(["import", "."])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("a.jsonl:5  problem"),
  });
  expect(await run(["import", "missing"])).toMatchObject({ status: 2, stdout: "" });
});
