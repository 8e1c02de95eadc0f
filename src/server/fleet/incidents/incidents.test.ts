import { describe, expect, test, vi } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { cleanRuns, outage } from "../../../../test/outage.js";
import { stuckRun } from "../../../../test/serve.js";
import { actOnIncident } from "./incident-acts.js";

const ALL = { limit: 1000 };
const HOUR = 3600;

const incidents = async ({ views }, filter = {}) => (await views.incidents({ ...ALL, ...filter })).items;
const anomalyNotices = async ({ views }, agent = "shop") =>
  (await views.notifications({ ...ALL, agent, types: ["health.anomaly"] })).items.reverse();
/** Why each message was announced. */
const pages = async (world, agent?) =>
  (await anomalyNotices(world, agent)).flatMap(({ data }) => data.announcement?.reason ?? []);

async function inOutage(runs = 2, config = {}) {
  const world = await fleetWith(config);
  await world.send("shop", outage("shop", runs));
  const [{ id }] = await incidents(world);
  return { ...world, id };
}

describe("by the server's clock", () => {
  test("an incident is recalled every four hours until it is acknowledged, which explains later alarms", async () => {
    const world = await inOutage();
    await world.pass(4 * HOUR - 1);
    expect(await pages(world)).toEqual(["opened"]);
    await world.pass(1);
    expect(await pages(world)).toEqual(["opened", "reminder"]);
    await actOnIncident(world.fleet, "acknowledge", world.id, { by: "ada" });
    const restarted = await world.another();
    await restarted.pass(9 * HOUR);
    await restarted.send("shop", outage("shop", 1, 2));
    expect(await pages(world)).toEqual(["opened", "reminder"]);
    expect((await anomalyNotices(world)).at(-1).suppressed).toContain(`${world.id}, which was acknowledged by ada`);
  });

  test("it recovers after three clean runs and ten minutes with no further event, and a relapse is told", async () => {
    const world = await inOutage();
    await world.send("shop", cleanRuns("shop", 3));
    await world.pass(599);
    expect(await incidents(world)).toMatchObject([{ state: "open", cleanRuns: 3 }]);
    await world.pass(1);
    expect(await incidents(world)).toMatchObject([{ state: "resolved", resolved: { how: "recovered" } }]);
    expect(world.heard).toContain("shop health.recovered");
    await world.send("shop", outage("shop", 1, 2));
    expect(await pages(world)).toEqual(["opened", "relapse"]);
    expect(await incidents(world)).toMatchObject([{ id: world.id, state: "open", runs: 3, relapses: 1 }]);
  });
});

describe("the stored incident", () => {
  test("counts each change once, though every batch meets a replica that must play the tail", async () => {
    const [whole, cut] = [await inOutage(8), await inOutage(1)];
    const events = outage("shop", 7, 1);
    for (let from = 0; from < events.length; from += 7) {
      await (await cut.another()).send("shop", events.slice(from, from + 7));
    }
    expect((await cut.store.getAgent("shop")).tail.entries).toBeGreaterThan(0);
    expect(await incidents(whole)).toMatchObject([{ runs: 8, sessions: 7, tokens: 240 }]);
    expect(await incidents(cut)).toEqual(await incidents(whole));
  });

  test("is withdrawn if its tail, played under a new config file, no longer raises it", async () => {
    const world = await fleetWith({ healthScorecard: { enabled: false } });
    await world.fleet.silences.create({ agent: "*", for: "1h", reason: "to keep the run in the tail" });
    await world.fleet.watch("shop");
    await world.send("shop", stuckRun("shop", "r1"));
    expect(await incidents(world)).toMatchObject([{ state: "open" }]);
    await (await world.another({ health: { stuckThreshold: 9 } })).send("shop", [{ type: "heartbeat" }]);
    expect(await incidents(world)).toMatchObject([{ state: "resolved", resolved: { how: "withdrawn" } }]);
  });

  test("is not announced if it comes from the tail of a migrated agent", async () => {
    const { fleet, send, store, another } = await fleetWith({ health: { stuckThreshold: 9 } });
    await fleet.watch("shop");
    await send("shop", stuckRun("shop", "r1"));
    await store.transaction(async (tx) => tx.saveAgent({ ...(await tx.lockAgent("shop")), dueAt: 0 }));
    const upgraded = await another({});
    await upgraded.fleet.start();
    await upgraded.fleet.stop();
    expect(await incidents(upgraded)).toMatchObject([{ state: "open", types: ["stuck"] }]);
    expect(upgraded.heard).toEqual(["shop health.degraded"]);
  });

  test("outlasts the engine's memory: it can be marked, and comes back with its totals", async () => {
    const off = { enabled: false };
    const world = await inOutage(2, { detectors: { high_error_rate: off, tool_error_rate: off } });
    const { fleet, views, id } = world;
    const before = await views.incident(id);
    for (let index = 10; index <= 41; index++) {
      for (const open of await incidents(world, { states: ["open"] }))
        await actOnIncident(fleet, "resolve", open.id, {});
      await world.send("shop", outage("shop", 1, index, `tool_${index}`));
    }
    expect(await fleet.edit("shop", [], ({ engine }) => engine.view.incidents().map(({ id }) => id))).not.toContain(id);
    await actOnIncident(fleet, "falseAlarm", id, { by: "ada" });
    expect((await views.incident(id)).resolved).toMatchObject({ how: "falseAlarm", by: "ada" });
    await world.pass(60);
    for (const index of [2, 3]) await world.send("shop", outage("shop", 1, index));
    const totals = { runs: 4, tokens: 120, alarms: 2 * before.alarms, relapses: 1 };
    expect(await views.incident(id)).toMatchObject({ state: "open", firstSeen: before.firstSeen, ...totals });
  });

  test("labels only the runs since it last opened, and the labels outlast retention", async () => {
    const world = await inOutage();
    await actOnIncident(world.fleet, "resolve", world.id, {});
    await world.pass(60);
    await world.send("shop", outage("shop", 5, 2));
    await actOnIncident(world.fleet, "falseAlarm", world.id, {});
    await world.pass(31 * 24 * HOUR);
    await world.fleet.prune();
    expect(await incidents(world)).toEqual([]);
    const { items } = await world.views.labels(ALL);
    expect(items.map(({ run }) => run).sort()).toEqual([2, 3, 4, 5, 6].map((index) => `failed-${index}`));
  });

  test("of an import pages nobody, whatever is done to it", async () => {
    const world = await fleetWith();
    await world.send("shop", outage("shop", 12), { imported: true });
    await world.send("shop", outage("shop", 1, 12, "other_db"), { imported: true });
    const [first] = await incidents(world);
    const silence = await world.fleet.silences.create({ agent: "shop", for: "1h", reason: "old news" });
    await world.fleet.silences.end(silence.id, {});
    for (const _ of [1, 2]) {
      await world.pass(5 * HOUR);
      await world.fleet.configure("shop", { health: { stuckThreshold: 4 } });
    }
    await actOnIncident(world.fleet, "resolve", first.id, {});
    expect((await incidents(world)).map(({ state }) => state).sort()).toEqual(["open", "resolved"]);
    expect(world.heard).toEqual([]);
  });
});

describe("a silence", () => {
  test("covers the agents that it names, later ones too, and what still lasts is told when it ends", async () => {
    const world = await fleetWith();
    const replica = await world.another();
    await world.fleet.watch("shop");
    await world.fleet.silences.create({ agent: "sh*", tool: "query_db", for: "1h", reason: "failover", by: "bo" });
    const agents = ["shop", "shed", "mail"];
    for (const agent of agents) await replica.send(agent, outage(agent, 2));
    expect(await Promise.all(agents.map((agent) => pages(world, agent)))).toEqual([[], [], ["opened"]]);
    expect((await anomalyNotices(world, "shed"))[0].suppressed).toMatch(/silenced by bo until .*: failover/);
    expect(await world.views.journal("shed", { type: "silence_change" })).toHaveLength(1);
    await world.pass(HOUR);
    expect(await Promise.all(agents.map((agent) => pages(world, agent)))).toEqual(Array(3).fill(["opened"]));
  });

  test("that a crash left half told is finished by another replica, and so is its end", async () => {
    const world = await fleetWith();
    const replica = await world.another();
    for (const agent of ["a", "b"]) await world.fleet.watch(agent);
    const silenced = async () => (await replica.views.readings()).map(({ isStatusSilenced }) => !!isStatusSilenced);
    const crashAfterOneAgent = () => {
      const transaction = world.store.transaction.bind(world.store);
      const spy = vi.spyOn(world.store, "transaction").mockImplementation(() => new Promise(() => {}));
      spy.mockImplementationOnce(transaction).mockImplementationOnce(transaction);
      return vi.waitFor(() => expect(spy).toHaveBeenCalledTimes(3), 30_000).then(() => spy.mockRestore());
    };
    await Promise.race([crashAfterOneAgent(), world.fleet.silences.create({ agent: "*", for: "1h", reason: "move" })]);
    expect(await silenced()).toEqual([true, false]);
    await replica.pass(1);
    expect(await silenced()).toEqual([true, true]);
    const [{ id }] = await replica.fleet.silences.list();
    await Promise.race([crashAfterOneAgent(), world.fleet.silences.end(id, {})]);
    expect(await silenced()).toEqual([false, true]);
    await replica.pass(1);
    expect(await silenced()).toEqual([false, false]);
    expect(await replica.views.journal("a", { type: "silence_change" })).toHaveLength(2);
  });

  test("that has ended does not come back through a replica that has not heard of its end", async () => {
    const world = await fleetWith();
    const replica = await world.another();
    await world.fleet.watch("shop");
    const { id } = await world.fleet.silences.create({ agent: "shop", for: "1h", reason: "move" });
    await replica.pass(0);
    await world.fleet.silences.end(id, {});
    await replica.send("shop", outage("shop", 1));
    expect(await pages(world)).toEqual(["opened"]);
  });

  test("is refused while a hundred are in force", async () => {
    const { fleet } = await fleetWith();
    const create = () => fleet.silences.create({ agent: "shop", for: "1h", reason: "move" });
    const { id } = await create();
    for (let count = 1; count < 100; count++) await create();
    await expect(create()).rejects.toMatchObject({ code: "conflict" });
    await fleet.silences.end(id, {});
    await create();
    expect(await fleet.silences.list()).toHaveLength(100);
  });

  test("adds no agent beyond the limit, and no query to a batch of a healthy agent", async () => {
    const world = await fleetWith({ server: { maxAgents: 1 } });
    await world.fleet.silences.create({ agent: "*", for: "1h", reason: "move" });
    for (const agent of ["shop", "mail"]) await world.send(agent, cleanRuns(agent, 1));
    expect(await world.views.agents()).toMatchObject([{ name: "shop" }]);
    const used = new Set();
    const transaction = world.store.transaction.bind(world.store);
    const noting = { get: (target, key) => used.add(key) && target[key] };
    vi.spyOn(world.store, "transaction").mockImplementation((work) => transaction((tx) => work(new Proxy(tx, noting))));
    await world.send("shop", cleanRuns("shop", 1, 1));
    expect([...used]).toContain("saveRuns");
    expect([...used].filter((method) => /silence|incident/i.test(method))).toEqual([]);
  });
});
