import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { START } from "../../../../test/scenario.js";
import { StoreError } from "../../store/store.js";

const traceId = "a".repeat(32);
const idOf = (n: number) => n.toString(16).padStart(16, "0");

function span(n: number, attributes: object, fields: object = {}) {
  const start = START + n * 100;
  const place = { traceId, spanId: idOf(n), parentId: idOf(99), start, end: start + 50 };
  return { ...place, name: "work", status: "unset", attributes, events: [], service: "shop", ...fields };
}

const tool = (n: number, args = '{"q":"tea"}') =>
  span(n, {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "search",
    "gen_ai.tool.call.arguments": args,
    "gen_ai.tool.call.result": "green",
  });
const root = span(99, { "gen_ai.operation.name": "invoke_agent" }, { parentId: undefined, start: START });
const runsIn = async ({ views }) => (await views.runs({ limit: 9 })).items;

test("spans are held for 10 s, and then folded in the order of their ends, each once", async () => {
  const fleet = await fleetWith();
  await fleet.spans.accept([tool(3), tool(1)]);
  await fleet.pass(9);
  await fleet.spans.accept([root, tool(2), tool(1)]);
  expect(await runsIn(fleet)).toEqual([]);
  await fleet.pass(1);
  await fleet.pass(9);
  await fleet.spans.accept([tool(1), tool(2), tool(3), root]);
  await fleet.pass(10);
  expect(await runsIn(fleet)).toMatchObject([{ agent: "shop", status: "ok", toolCalls: 3 }]);
  expect(await fleet.findings()).toMatchObject([{ type: "stuck", count: 3, steps: [2, 4, 6] }]);
});

const named = { ...root, attributes: { ...root.attributes, "gen_ai.agent.name": "till" } };

test("spans that name nobody wait for the root's name", async () => {
  const fleet = await fleetWith();
  await fleet.spans.accept([{ ...tool(1), service: "unknown_service" }]);
  await fleet.pass(60);
  await fleet.spans.accept([named]);
  await fleet.pass(10);
  expect(await runsIn(fleet)).toMatchObject([{ agent: "till", status: "ok", toolCalls: 1 }]);
});

test("so do those of a service whose agents have had names of their own", async () => {
  const fleet = await fleetWith();
  await fleet.spans.accept([{ ...named, traceId: "b".repeat(32) }]);
  await fleet.spans.accept([tool(1)]);
  await fleet.pass(60);
  await fleet.spans.accept([named]);
  await fleet.pass(10);
  expect(await runsIn(fleet)).toMatchObject([{ agent: "till" }, { agent: "till" }]);
});

test("held spans survive a restart", async () => {
  const before = await fleetWith();
  await before.spans.accept([tool(1), tool(2), tool(3), root]);
  await before.store.close();
  const after = await before.another();
  await after.pass(10);
  expect(await after.findings()).toMatchObject([{ type: "stuck" }]);
});

test("whole spans, as release 0.1.0 held them, are folded together with newer ones", async () => {
  const fleet = await fleetWith();
  const held = [tool(1), tool(2)].map((span) => ({ traceId, spanId: span.spanId, receivedAt: START, span }));
  await fleet.store.holdSpans(held, START + 10_000);
  await fleet.spans.accept([tool(3), root]);
  await fleet.pass(10);
  expect(await runsIn(fleet)).toMatchObject([{ status: "ok", toolCalls: 3 }]);
  expect(await fleet.findings()).toMatchObject([{ type: "stuck", count: 3 }]);
});

test("many traces are folded in one round, and one that is broken is set aside alone", async () => {
  const fleet = await fleetWith();
  const ids = Array.from({ length: 150 }, (_, index) => `${index + 1}`.padStart(32, "0"));
  await fleet.store.holdSpans([{ traceId, spanId: idOf(1), receivedAt: START, span: null }], START);
  await fleet.spans.accept(ids.map((id) => ({ ...root, traceId: id })));
  await fleet.pass(10);
  expect((await fleet.views.runs({ limit: 999 })).items).toHaveLength(150);
  expect(fleet.errors).toEqual(["a trace could not be folded, and is set aside"]);
});

test("a trace without its root is judged, and ends as cancelled once it is idle", async () => {
  const fleet = await fleetWith();
  await fleet.spans.accept([tool(1), tool(2), tool(3)]);
  await fleet.pass(10);
  expect(await runsIn(fleet)).toMatchObject([{ status: "open" }]);
  await fleet.pass(590);
  await fleet.pass(3600);
  expect(await runsIn(fleet)).toMatchObject([{ status: "cancelled" }]);
  expect((await fleet.findings()).map(({ type }) => type)).toEqual(["stuck"]);
});

async function withOpenTrace() {
  const fleet = await fleetWith();
  await fleet.spans.accept([tool(1)]);
  await fleet.pass(10);
  return fleet;
}

test("restarts do not count as a trace's silence, however many there are", async () => {
  let fleet = await withOpenTrace();
  for (const downtime of [300, 3600, 20]) {
    await fleet.store.close();
    fleet.clock.now += downtime * 1000;
    fleet = await fleet.another();
    await fleet.fleet.tick();
    await fleet.pass(10);
  }
  await fleet.pass(559);
  expect(await runsIn(fleet)).toMatchObject([{ status: "open" }]);
  await fleet.pass(1);
  expect(await runsIn(fleet)).toMatchObject([{ status: "cancelled" }]);
  expect(await fleet.findings()).toEqual([]);
});

test("a trace outlasts an outage of the store, on whichever replica folds first", async () => {
  const one = await withOpenTrace();
  const other = await one.another();
  await other.fleet.tick();
  one.clock.now += 5000;
  for (const { store, fleet } of [one, other]) {
    vi.spyOn(store, "beat").mockRejectedValueOnce(new StoreError("down"));
    await expect(fleet.tick()).rejects.toThrow("down");
  }
  await other.pass(3600);
  await one.spans.accept([tool(2), root]);
  await one.pass(10);
  expect(await runsIn(one)).toMatchObject([{ status: "ok", toolCalls: 2 }]);
});

test.each([
  { replicas: 1, status: "open" },
  { replicas: 2, status: "cancelled" },
])("a server that was frozen counts that as downtime, unless another was up: %o", async ({ replicas, status }) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const frozen = await withOpenTrace();
  frozen.clock.now += 3_600_000;
  if (replicas > 1) await frozen.store.beat(frozen.clock.now, Number.POSITIVE_INFINITY);
  vi.setSystemTime(Date.now() + 3_600_000);
  await frozen.pass(0);
  expect(await runsIn(frozen)).toMatchObject([{ status }]);
});

test("a span that comes after its run has ended is judged in its place", async () => {
  const fleet = await fleetWith();
  await fleet.spans.accept([tool(1), root]);
  await fleet.pass(10);
  await fleet.spans.accept([tool(2)]);
  await fleet.pass(10);
  const [{ run }] = await runsIn(fleet);
  const { timeline, toolCalls } = await fleet.views.run("shop", run, { limit: 9 });
  expect([toolCalls, timeline.map(({ late }) => late)]).toEqual([2, Array(6).fill(false)]);
});

test("a late span that began before all others is judged first", async () => {
  const fleet = await fleetWith();
  for (const batch of [[tool(2), tool(3)], [tool(1)], [root]]) {
    await fleet.spans.accept(batch);
    await fleet.pass(10);
  }
  const startedAt = new Date(START + 100).toISOString();
  expect(await runsIn(fleet)).toMatchObject([{ status: "ok", toolCalls: 3, startedAt }]);
  expect(await fleet.findings()).toMatchObject([{ type: "stuck", count: 3 }]);
});

test("a subagent of another service counts toward its parent's budget", async () => {
  const fleet = await fleetWith({ agents: { shop: { budget: { maxTokensPerRun: 100 } } } });
  const subagent = span(5, { "gen_ai.operation.name": "invoke_agent" }, { service: "buyer", start: START + 50 });
  const usage = { "gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 500 };
  await fleet.spans.accept([span(1, usage, { service: "buyer", parentId: idOf(5) }), subagent, root]);
  await fleet.pass(10);
  expect(await runsIn(fleet)).toContainEqual(expect.objectContaining({ agent: "buyer", parentAgent: "shop" }));
  expect(await fleet.findings()).toMatchObject([{ agent: "shop", type: "budget_exceeded" }]);
});

test("spans that are not an agent's are dropped", async () => {
  const fleet = await fleetWith();
  await fleet.spans.accept([span(1, { "http.route": "/cart" }, { parentId: undefined })]);
  await fleet.pass(10);
  await fleet.fleet.prune();
  expect(await fleet.views.processes()).toEqual([]);
  expect(await fleet.store.transaction((transaction) => transaction.lockTrace(traceId))).toEqual({ spans: [] });
});

test("secrets are masked before a span is held", async () => {
  const { spans, store, database } = await fleetWith();
  await spans.accept([
    tool(1, '{"password":"hunter2-a"}'),
    span(2, { "http.request.header.authorization": "hunter2-b" }),
  ]);
  await store.close();
  expect(readFileSync(database, "latin1")).toContain("green");
  expect(readFileSync(database, "latin1")).not.toContain("hunter2");
});

test("no text of a trace stays in the store once its runs have ended, not even that of a late span", async () => {
  const { spans, store, pass } = await fleetWith({ capture: "none" });
  const parts = [
    { type: "text", content: "I will look up the salary." },
    { type: "tool_call", id: "c1", name: "search", arguments: { q: "salary" } },
  ];
  const asking = (n: number) =>
    span(n, {
      "gen_ai.operation.name": "chat",
      "gen_ai.output.messages": JSON.stringify([{ role: "assistant", parts }]),
    });
  for (const batch of [[asking(1), root], [asking(2)]]) {
    await spans.accept(batch);
    await pass(10);
    const kept = await store.transaction((transaction) => transaction.lockTrace(traceId));
    expect(kept.record.state.fold.runs).toMatchObject([{ ended: true }]);
    expect(JSON.stringify(kept)).not.toContain("salary");
  }
});

test("a trace that wakes after it was given up is judged in a new run", async () => {
  const fleet = await fleetWith();
  await fleet.spans.accept([tool(1, "{}")]);
  for (const seconds of [10, 650]) await fleet.pass(seconds);
  await fleet.spans.accept([tool(1, "{}"), tool(2), tool(3), tool(4), { ...root, status: "error" }]);
  await fleet.pass(10);
  const runs = (await runsIn(fleet)).map(({ status, toolCalls }) => `${status} ${toolCalls}`);
  expect(runs.sort()).toEqual(["cancelled 1", "error 3"]);
  expect(await fleet.findings()).toMatchObject([{ type: "stuck" }]);
});

test("the data of a span that is no agent's is not even held", async () => {
  const { spans, store } = await fleetWith();
  await spans.accept([span(1, { "db.statement": "select salary", "session.id": "s1" })]);
  const held = await store.transaction((transaction) => transaction.lockTrace(traceId));
  expect(held.spans[0].span).toMatchObject({ session: "s1" });
  expect(JSON.stringify(held)).not.toContain("salary");
});

test("a late span's call meets its result in a later fold", async () => {
  const { spans, store, views, pass } = await fleetWith();
  const ask = { type: "tool_call", id: "c1", name: "search", arguments: { q: "tea" } };
  const answer = { role: "tool", parts: [{ type: "tool_call_response", id: "c1", response: "green" }] };
  const chat = (n: number, parts: object[], input: object[]) =>
    span(n, {
      "gen_ai.operation.name": "chat",
      "gen_ai.input.messages": JSON.stringify(input),
      "gen_ai.output.messages": JSON.stringify([{ role: "assistant", parts }]),
    });
  const last = chat(101, [{ type: "text", content: "Green." }], [{ role: "assistant", parts: [ask] }, answer]);
  for (const each of [root, chat(100, [ask], []), last]) {
    await spans.accept([each]);
    await pass(10);
  }
  const [{ run }] = await runsIn({ views });
  const entries = await store.listEntries({ agent: "shop", run, keep: "newest", limit: 4 });
  expect(entries.map(({ type }) => type)).toEqual(["model_response", "tool_call", "tool_result", "model_response"]);
});

test("spans that are late, or from an unknown clock, keep their times, and their findings are listed as new", async () => {
  const fleet = await fleetWith();
  fleet.clock.now += 200 * 60_000 + 10_000;
  const since = fleet.clock.now;
  expect((await fleet.spans.accept([tool(1), tool(2), tool(3), root], {})).warning).toContain("3h20m behind");
  await fleet.pass(12);
  expect(Date.parse((await runsIn(fleet))[0].startedAt)).toBeLessThan(START + 1000);
  expect((await fleet.fleet.store.listFindings({ since, limit: 9 })).items).toMatchObject([{ type: "stuck" }]);
});

test("spans from a stated clock that is behind are moved forward, all by the same time", async () => {
  const fleet = await fleetWith();
  const lag = 200 * 60_000;
  fleet.clock.now += lag + 150;
  expect((await fleet.spans.accept([tool(1)], { sentAt: fleet.clock.now - lag })).warning).toContain("3h20m behind");
  await fleet.pass(12);
  await fleet.spans.accept([tool(2), tool(3), root], {});
  await fleet.pass(10);
  const [{ startedAt, endedAt }] = await runsIn(fleet);
  expect([startedAt, endedAt].map((time) => Date.parse(time) - lag - START)).toEqual([100, 9950]);
  expect(await fleet.findings()).toMatchObject([{ type: "stuck", count: 3 }]);
});
