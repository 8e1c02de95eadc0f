import { expect, test } from "vitest";
import { HealthMonitor } from "../../src/index.js";
import { end, START, shell, start } from "../scenario.js";
import { serve } from "../serve.js";
import { typesOf, watched } from "../watched.js";
import { sameIn, throughLibrary, throughScan, throughServer, timed } from "./doors.js";

const usage = { type: "model_response", inputTokens: 600 };
const budget = { agents: { lead: { budget: { maxTokensPerRun: 1000 } } } };
// Monitors of one process find each other, so each test has run ids of its own.
const lead = (run, script, from = 0) => timed(run, script, { agent: "lead", from });

test.for(["aide", "scout"])("a subagent under the name %s spends its parent's budget, and both stop", async (agent) => {
  const [p, c] = [`p-${agent}`, `c-${agent}`];
  const events = [
    ...lead(p, [start(), usage]),
    ...timed(c, [start({ parent: p }), usage, end()], { agent, from: 10 }),
    ...lead(p, [end()], 20),
  ];
  const library = throughLibrary(events, budget);
  expect(library.verdicts).toEqual(["allow", "allow", "allow", "stop", "allow", "allow"]);
  expect(library.findings).toMatchObject([{ type: "budget_exceeded", agent: "lead", run: p }]);
  expect(Object.values(library.runs).map(({ status }) => status)).toEqual(["stopped", "stopped"]);
  for (const batches of [[100], [1], [-1]]) {
    const server = await throughServer(events, budget, batches);
    expect(server).toMatchObject({ ...sameIn(library), verdicts: library.verdicts });
    const tokensOf = async (name) => (await server.parts.store.getAgent(name)).reading.counters.inputTokens;
    expect([await tokensOf("lead"), await tokensOf(agent)]).toEqual([600, 600]);
  }
  expect((await throughScan(events, budget)).findings).toEqual(library.findings);
});

test("so does its own subagent, under a third name", async () => {
  const events = [
    ...lead("top", [start(), usage]),
    ...timed("middle", [start({ parent: "top" })], { agent: "scout", from: 10 }),
    ...timed("bottom", [start({ parent: "middle" }), usage], { agent: "aide", from: 20 }),
  ];
  for (const { verdicts } of [throughLibrary(events, budget), await throughServer(events, budget, [-1])]) {
    expect(verdicts.at(-1)).toBe("stop");
  }
});

test("its checks count for its parent's reply, and it is in its parent's timeline and report", async () => {
  const events = [
    ...lead("fix", [start(), shell("pytest", "1 failed in 1s", 1)]),
    ...timed("mend", [start({ parent: "fix" }), shell("pytest -q", "4 passed in 1s"), end()], {
      agent: "aide",
      from: 10,
    }),
    ...lead("fix", [end({ reply: "All tests pass." })], 20),
  ];
  const { findings, parts } = await throughServer(events, {}, [-1]);
  expect([findings, throughLibrary(events).findings, (await throughScan(events)).findings]).toEqual([[], [], []]);
  const detail = await parts.views.run("lead", "fix", { limit: 100 });
  expect(detail.timeline.map(({ step }) => step)).toEqual([1, 2, 3, 4]);
  expect(detail.children).toMatchObject([{ agent: "aide", run: "mend", parentAgent: "lead" }]);
  expect(await parts.views.runReport("lead", "fix", { format: "markdown" })).toContain("pytest -q");
});

test("its events are its parent's signs of life", async () => {
  const { parts } = await throughServer([
    ...lead("p", [start()]),
    ...timed("c", [start({ parent: "p" })], { agent: "aide" }),
  ]);
  const [parent, child] = ["lead", "aide"].map((agent) => watched({ agent }));
  const run = parent.monitor.startRun();
  const below = child.monitor.startRun({ parent: run.id });
  const pass = async (seconds) => {
    await parts.pass(seconds);
    parent.pass(seconds);
    parent.monitor.tick();
    return [typesOf(await parts.findings("lead")), typesOf(run.classify())];
  };
  for (let round = 0; round < 3; round++) {
    expect(await pass(600)).toEqual([[], []]);
    await parts.send("aide", [{ type: "heartbeat", run: "c" }]);
    below.decision("look in the cellar");
  }
  expect(await pass(901)).toEqual([["stalled"], ["stalled"]]);
  expect(run.report()).toContain("look in the cellar");
});

test("where several agents have a run of the parent's id, only a named one is the parent", async () => {
  const starts = ["lead", "other"].map((agent) => ({ ...start(), agent, run: "r1", time: START }));
  const childrenWith = async (fields) => {
    const child = timed("c", [start({ parent: "r1", ...fields })], { agent: "aide", from: 1 });
    const { parts } = await throughServer([...starts, ...child], {}, [1]);
    const details = await Promise.all(["lead", "other"].map((agent) => parts.views.run(agent, "r1", { limit: 1 })));
    return details.map(({ children }) => children.length);
  };
  expect([await childrenWith({}), await childrenWith({ parentAgent: "other" })]).toEqual([
    [0, 0],
    [0, 1],
  ]);
});

test("its events count though they come before its parent's start, before its own, or after its parent's end", async () => {
  const parent = lead("early", [start(), usage, { ...end(), time: START + 60_000 }]);
  const [begin, spend] = timed("late", [start({ parent: "early", parentAgent: "lead" }), usage], {
    agent: "aide",
    from: 10,
  });
  const orders = [
    [begin, spend, ...parent],
    [parent[0], parent[1], spend, begin, parent[2]],
    [...parent, begin, spend],
  ];
  for (const events of orders) {
    for (const { findings } of [await throughServer(events, budget, [-1]), await throughScan(events, budget)]) {
      expect(findings).toMatchObject([{ type: "budget_exceeded", agent: "lead", evidence: { used: 1200 } }]);
    }
  }
});

test("two monitors that forward raise no alarm that they would not raise themselves, and count nothing twice", async () => {
  const { url, request } = await serve(budget);
  const [parent, child] = ["lead", "aide"].map((agent) => new HealthMonitor({ agent, url, logger: null }));
  const run = parent.startRun();
  run.check("test", { exitCode: 1 });
  const below = child.startRun({ parent: run.id });
  below.modelResponse({ inputTokens: 600 });
  below.check("test", { exitCode: 0 });
  below.end();
  run.end({ reply: "All tests pass." });
  await parent.close();
  await child.close();
  expect((await request("GET", "/api/v1/notifications")).body.items).toEqual([]);
  expect((await request("GET", `/api/v1/runs/lead/${run.id}`)).body).toMatchObject({
    findings: [],
    children: [{ run: below.id }],
  });
});
