import fc from "fast-check";
import { expect, test } from "vitest";
import { FAKE_KEY, FAKE_PASSWORD } from "../../../test/fake-secrets.js";
import { fleetWith } from "../../../test/fleet.js";
import { call, START, start, times } from "../../../test/scenario.js";
import { entry } from "../../../test/store-rows.js";
import { troubledConfig, troubledRuns } from "../../../test/troubled-runs.js";
import { Fleet } from "./fleet.js";

const search = call("search", { q: "tea" }, ["green"]);
const read = (n: number, output = `text ${n}`) => call("read_file", { path: `${n}.txt` }, output);
const tailOf = async ({ store }) => (await store.getAgent("bot")).tail;

/** Masking takes a snapshot at once, so only events without secrets make long tails. */
const withoutSecrets = (events) =>
  JSON.parse(JSON.stringify(events).replaceAll(FAKE_KEY, "").replaceAll(FAKE_PASSWORD, "").replaceAll("token=", ""));

test("an engine that stays in memory, two that take turns, and a new one for each batch all judge alike", async () => {
  const cases = fc.record({
    events: fc.tuple(troubledRuns, fc.nat(3)).map(([runs, n]) => (n ? withoutSecrets(runs.flat()) : runs.flat())),
    config: fc.tuple(troubledConfig, fc.nat(4)).map(([config, n]) => (n ? config : { ...config, capture: "none" })),
    batches: fc.array(fc.tuple(fc.integer({ min: 1, max: 9 }), fc.constantFrom(0, 0, 0, 11, 400, 4000)), {
      minLength: 3,
    }),
  });
  const played = { entries: 0, ticks: 0 };
  for (const { events, config, batches } of fc.sample(cases, { seed: 7, numRuns: 25 })) {
    const judge = async (keptEngines: number) => {
      const parts = await fleetWith(config, ":memory:");
      const { store, fleet, clock } = parts;
      const fresh = () => new Fleet({ store, config: parts.config, log: fleet.log, now: fleet.now });
      const kept = times(keptEngines, fresh);
      const seen = [];
      for (let turn = 0, sent = 0; sent < events.length; turn++) {
        const [size, seconds] = batches[turn % batches.length];
        const batch = events.slice(sent, sent + size).map((event) => ({ ...event, agent: "bot" }));
        sent += size;
        clock.now = Math.max(clock.now, batch.at(-1).time);
        const next = () => kept[turn % keptEngines] ?? fresh();
        seen.push(await next().ingest(batch));
        clock.now += seconds * 1000;
        await next().edit("bot", [], (agent) => agent.tick(false));
        const { reading, tail } = await store.getAgent("bot");
        seen.push(reading);
        played.entries += tail.entries;
        played.ticks += tail.ticks.length;
      }
      expect(parts.errors).toEqual([]);
      return JSON.parse(JSON.stringify([seen, await parts.findings()]));
    };
    const warm = await judge(1);
    expect(await judge(2)).toEqual(warm);
    expect(await judge(0)).toEqual(warm);
  }
  expect(Math.min(played.entries, played.ticks)).toBeGreaterThan(500);
});

test("a quiet batch writes no snapshot, and one with a notice or too much does", async () => {
  const parts = await fleetWith();
  const entriesAfter = async (...script) => {
    await parts.send("bot", script);
    return (await tailOf(parts)).entries;
  };
  expect(await entriesAfter(start({ run: "r" }))).toBe(0);
  expect(await entriesAfter(search, search)).toBe(4);
  expect(await entriesAfter(search)).toBe(0);
  expect(await entriesAfter(read(1, `It holds ${FAKE_KEY}`))).toBe(2);
  expect(await entriesAfter(call("login", { key: FAKE_KEY }))).toBe(4);
  expect(await entriesAfter(times(500, (n) => read(n, `${n} `.repeat(1000))))).toBe(0);
});

test("retention spares the events that the snapshot lacks", async () => {
  const { send, store, another } = await fleetWith();
  await send("bot", [start({ run: "r" })]);
  await send("bot", [search, search]);
  await store.prune(START + 1);
  expect((await (await another()).send("bot", [search])).findings).toMatchObject([{ type: "stuck", step: 7 }]);
});

test("retention spares a late event of a run that it deletes", async () => {
  const { send, store, clock, another } = await fleetWith();
  const late = { type: "heartbeat", run: "old", id: "late" };
  await send("bot", [start({ run: "old" }), { type: "run_end", run: "old" }]);
  clock.now += 1000;
  await send("bot", [start({ run: "r" }), read(1)]);
  await send("bot", [late]);
  const { reading } = await store.getAgent("bot");
  await store.prune(START + 1);
  expect(await store.getRun("bot", "old")).toBeUndefined();
  const restarted = await another();
  expect(await restarted.send("bot", [late])).toMatchObject({ duplicate: 1 });
  await restarted.fleet.edit("bot", [], () => {});
  expect((await store.getAgent("bot")).reading).toEqual(reading);
});

test("a batch and its repeat that share a failed commit leave nothing in the engine", async () => {
  const { send, store, another } = await fleetWith();
  await send("bot", [start({ run: "r" })]);
  const batch = [search, search].flat().map((event, id) => ({ ...event, id: `${id}` }));
  const sameIdTwice = times(2, () => entry({ eventId: "1" }));
  const shared = [send("bot", batch), send("bot", batch), store.transaction((tx) => tx.addEntries(sameIdTwice))];
  expect((await Promise.allSettled(shared)).map(({ status }) => status)).toEqual(times(3, () => "rejected"));
  // So that the stored tail is as long as the one that was lost.
  await (await another()).send("bot", [read(1), read(2)]);
  expect(await send("bot", batch)).toMatchObject({ accepted: 4, findings: [] });
});

test("an engine that is ahead of its store, as after a failover, is dropped", async () => {
  const { send, store } = await fleetWith();
  await send("bot", [start({ run: "r" })]);
  const before = await store.getAgent("bot");
  await send("bot", [search, search]);
  await store.transaction((tx) => tx.saveAgent(before));
  expect((await send("bot", [search, search])).findings).toEqual([]);
});

test("what a changed config finds in the tail is announced once", async () => {
  const { send, another } = await fleetWith();
  await send("bot", [start({ run: "r" })]);
  await send("bot", [search, search]);
  const stricter = { health: { stuckThreshold: 2 } };
  const [restarted, later] = [await another(stricter), await another(stricter)];
  await restarted.send("bot", [read(1)]);
  await later.send("bot", [read(2)]);
  const anomalies = ({ heard }) => heard.filter((notice) => notice === "bot health.anomaly");
  expect([anomalies(restarted).length, anomalies(later).length]).toEqual([1, 0]);
  expect(await later.findings()).toMatchObject([{ type: "stuck", step: 5 }]);
});
