import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { fleetWith } from "../../../test/fleet.js";
import { call, end, play, START, shell, start, times } from "../../../test/scenario.js";
import { StoreError } from "../store/store.js";

const search = call("search", { q: "tea" }, ["green"]);
const withIds = (script: unknown[]) => script.flat(9).map((event: object, index) => ({ id: `e${index}`, ...event }));

describe("a batch", () => {
  test("is answered with its findings, verdicts and the agents' states", async () => {
    const { send } = await fleetWith({ health: { onAnomaly: "pause" } });
    expect(await send("bot", [start({ run: "r1" }), search, search, search, end()])).toMatchObject({
      accepted: 8,
      findings: [{ type: "stuck", agent: "bot", run: "r1", step: 7 }],
      verdicts: [{ index: 6, agent: "bot", run: "r1", action: "nudge" }],
      agents: { bot: { state: "suspended", reason: expect.stringContaining("stuck") } },
    });
    expect((await send("bot", [start()])).verdicts).toMatchObject([{ action: "stop" }]);
  });

  test("keeps its good events and gives the reason for each bad one", async () => {
    const { fleet } = await fleetWith();
    expect(await fleet.ingest([start(), { type: "tool_call" }, new Error("line 3 is no JSON"), end()])).toMatchObject({
      accepted: 2,
      rejected: [
        { index: 1, reason: expect.stringContaining('"tool" is missing') },
        { index: 2, reason: "line 3 is no JSON" },
      ],
    });
  });

  test("is not counted twice when it is sent again, also to another replica", async () => {
    const { send, another, views } = await fleetWith();
    const events = withIds([start({ run: "r1" }), search, search]);
    await send("bot", [events, events[1]]);
    expect(await (await another()).send("bot", events)).toMatchObject({ accepted: 0, duplicate: 5, findings: [] });
    expect(await send("other", events)).toMatchObject({ accepted: 5 });
    expect((await views.run("bot", "r1", { limit: 9 })).toolCalls).toBe(2);
  });

  test("leaves nothing behind when its commit fails, in the store or in memory", async () => {
    const { send, store, fleet, heard, findings } = await fleetWith();
    await send("bot", [search, search]);
    const commit = store.transaction.bind(store);
    vi.spyOn(store, "transaction").mockImplementationOnce((work) =>
      commit(async (transaction) => {
        await work(transaction);
        throw new StoreError("the disk is full");
      }),
    );
    const batch = [{ ...start(), agent: "aaa" }, ...search.map((event) => ({ ...event, agent: "bot" }))];
    await expect(fleet.ingest(batch)).rejects.toThrow("disk is full");
    expect([heard, await findings(), await store.getAgent("aaa")]).toEqual([[], [], undefined]);
    expect((await fleet.ingest(batch)).findings).toMatchObject([{ type: "stuck", count: 3 }]);
  });

  test("is refused while too many wait for the store", async () => {
    const { send } = await fleetWith({}, ":memory:");
    const results = await Promise.allSettled(Array.from({ length: 260 }, () => send("bot", [{ type: "heartbeat" }])));
    const refused = results.filter(({ status }) => status === "rejected");
    expect(refused).toMatchObject(Array(4).fill({ reason: { code: "overloaded" } }));
    expect((await send("bot", [start()])).accepted).toBe(1);
  });

  test("cannot add agents without end", async () => {
    const { send } = await fleetWith({ server: { maxAgents: 1 } });
    await send("first", [start()]);
    expect((await send("second", [start()])).rejected[0].reason).toContain("server.maxAgents");
    expect((await send("first", [end()])).accepted).toBe(1);
  });
});

test("however a run is cut into batches and spread over replicas, its findings are the engine's own", async () => {
  const one = await fleetWith();
  const replicas = [one, await one.another()];
  const step = fc.constantFrom(search, call("get", { id: 1 }, "Error: gone"), shell("pytest", "2 failed in 1s", 1), [
    end({ reply: "" }),
  ]);
  const outline = ({ type, run, steps, count }) => JSON.stringify([type, run, steps, count]);
  let agents = 0;
  let found = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(step, { minLength: 15, maxLength: 30 }),
      fc.infiniteStream(fc.nat(5)),
      async (script, choices) => {
        const agent = `agent-${agents++}`;
        const events = script.flat();
        while (events.length > 0)
          await replicas[choices.next().value % 2].send(agent, events.splice(0, 1 + choices.next().value));
        const expected = play(script).findings.map(outline).sort();
        found += expected.length;
        expect((await one.findings(agent)).map(outline).sort()).toEqual(expected);
      },
    ),
    { seed: 5, numRuns: 12 },
  );
  expect(found).toBeGreaterThan(12);
});

test("after a restart the windows, open runs, anomalies, pauses and config changes are all there", async () => {
  const before = await fleetWith();
  await before.send(
    "quiet",
    times(2, () => end({ reply: "OK" })),
  );
  await before.send("busy", [start({ run: "r1" }), search, search, search]);
  await before.fleet.configure("busy", { health: { stuck_threshold: 4 } });
  await before.fleet.pause("busy", "for a look");
  await before.store.close();

  const { send, views, findings } = await before.another();
  expect((await send("quiet", [end({ reply: "OK" })])).findings).toMatchObject([{ type: "empty_response" }]);
  expect(await views.process("busy")).toMatchObject({
    state: "suspended",
    suspended_reason: "for a look",
    open_runs: 1,
  });
  expect(await views.anomalies("busy")).toMatchObject([{ type: "stuck", open: true }]);
  expect((await views.config("busy")).settings).toMatchObject({ health: { stuckThreshold: 4 } });
  await send("busy", search);
  expect(await findings("busy")).toMatchObject([{ type: "stuck", run: "r1", count: 4 }]);
});

test("an event for a run that ended long ago is late, and reopens nothing", async () => {
  const { send, views } = await fleetWith({}, ":memory:");
  await send(
    "bot",
    times(1100, (n) => end({ run: `r${n}` })),
  );
  await send("bot", [{ type: "error", message: "straggler", run: "r0" }]);
  expect(await views.run("bot", "r0", { limit: 9 })).toMatchObject({
    status: "ok",
    timeline: [{ late: false }, { step: 2, late: true }],
  });
});

test.each([
  ["masked", "hunter2-hunter2"],
  ["none", "green tea"],
])("with capture: %s, the store's files do not hold %j", async (capture, text) => {
  const { send, store, database } = await fleetWith({ capture });
  const login = call("login", { password: "hunter2-hunter2", q: "green tea" }, "Error: no green tea");
  const answer = await send("bot", [start({ input: "Find green tea" }), login, login, login, login[0]]);
  await store.close();
  expect(answer.findings.map(({ type }) => type)).toContain("stuck");
  expect(readFileSync(database, "latin1")).toContain("login");
  expect(readFileSync(database, "latin1")).not.toContain(text);
});

describe("an import", () => {
  const old = (script: unknown[]) => script.flat(9).map((event: object) => ({ ...event, time: START - 9e9 }));
  const config = { health: { onAnomaly: "pause" }, expectEvery: "1m", notifications: [{ url: "http://127.0.0.1:9/" }] };

  test("stores findings, and pages and pauses nobody, then or later", async () => {
    const { send, pass, heard, views, store, findings } = await fleetWith(config);
    await send("bot", old([search, search, search, end(), start({ run: "cut-off" })]), { imported: true });
    for (const seconds of [20, 20, 3600, 3600]) await pass(seconds);
    expect((await findings()).map(({ type }) => type)).toEqual(["stuck"]);
    expect(await views.process("bot")).toMatchObject({ state: "running", open_runs: 0 });
    expect((await views.notifications({ limit: 9 })).items).toMatchObject([
      { type: "health.degraded", suppressed: expect.stringContaining("import") },
      { type: "health.anomaly", suppressed: expect.stringContaining("import") },
    ]);
    expect([heard, await store.countDeliveries(), await views.readings()]).toEqual([[], { pending: 0, dead: 0 }, []]);
  });

  test.each(["before", "after"])("%s an agent goes live does not count against its live runs", async (order) => {
    const { send, heard, views } = await fleetWith(config);
    if (order === "after") await send("bot", [end()]);
    await send("bot", old(times(9, () => end({ status: "error" }))), { imported: true });
    await send("bot", [end({ status: "error" })]);
    expect(heard).not.toContain("bot health.anomaly");
    expect((await views.scorecard("bot")).signals.runs).toBe(order === "after" ? 2 : 1);
  });
});

test("a sender that retries gets all the verdicts that it missed", async () => {
  const { send } = await fleetWith();
  const events = withIds(times(40, () => search));
  const { verdicts } = await send("bot", events);
  expect(verdicts.length).toBeGreaterThan(40);
  expect(await send("bot", events)).toMatchObject({ accepted: 0, verdicts });
});

test("a run id that is used again earns a warning", async () => {
  const { send } = await fleetWith();
  await send("bot", [end({ run: "r1" })]);
  expect((await send("bot", [start({ run: "r1" })])).warnings).toMatchObject([
    { message: expect.stringContaining("new id") },
  ]);
});

test("what is saved with each batch does not grow with an agent's past runs", async () => {
  const { send, pass, store } = await fleetWith({}, ":memory:");
  const sizeAfter = async (first: number) => {
    for (const from of [first, first + 200]) {
      await send(
        "bot",
        times(200, (n) => [start({ run: `r${from + n}` }), call("get", { id: from + n }), end()]),
      );
      await pass(601);
    }
    return JSON.stringify(await store.getSnapshot("bot")).length;
  };
  const early = await sizeAfter(1000);
  expect(await sizeAfter(2000)).toBeLessThan(early * 1.05);
});
