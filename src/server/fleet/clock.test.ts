import { expect, onTestFinished, test, vi } from "vitest";
import { fleetWith } from "../../../test/fleet.js";
import { end, START, start, times } from "../../../test/scenario.js";

const HOUR_MS = 3_600_000;
const hanging = (fields: object = {}) => [
  start({ run: "r1", ...fields }),
  { type: "tool_call", tool: "browse", ...fields },
];

test("a silent run is stalled after 15 minutes, once, whichever replica looks", async () => {
  const one = await fleetWith();
  const other = await one.another();
  await other.pass(0);
  await one.send("bot", hanging());
  await one.pass(899);
  expect(await one.findings()).toEqual([]);
  await other.pass(1);
  await one.pass(3600);
  expect(await one.findings()).toMatchObject([{ type: "stalled", evidence: { openCall: "browse" } }]);
  expect([...one.heard, ...other.heard]).toEqual(["bot health.anomaly", "bot health.degraded"]);
  expect((await one.views.run("bot", "r1", { limit: 1 })).worst).toBe("high");
});

test("a run whose process died is given up after a day, and the agent can recover before that", async () => {
  const { send, pass, heard, views } = await fleetWith();
  await send("bot", hanging());
  await pass(900);
  await send("bot", [end({ run: "r2" }), end({ run: "r3" }), end({ run: "r4" })]);
  await pass(600);
  expect(heard.slice(2)).toEqual(["bot incident.resolved", "bot health.recovered", "bot health.healthy"]);
  await pass(86_400);
  expect((await views.process("bot")).open_runs).toBe(0);
});

test("an expected agent that never ran is missed, and its score sinks with time", async () => {
  const { fleet, another } = await fleetWith({ agents: { nightly: { expectEvery: "1h" } } });
  await fleet.start();
  await fleet.stop();
  const { pass, findings, views } = await another();
  await pass(0);
  await pass(3601);
  expect(await findings()).toMatchObject([{ type: "missed_run", agent: "nightly" }]);
  await pass(12 * 3600 - 1);
  expect((await views.scorecard("nightly")).scores.reliability).toBe(0.8);
});

test("a pause is downtime, and no missed run", async () => {
  const { fleet, send, pass, findings, views } = await fleetWith({ expectEvery: "1h" });
  await send("bot", [end()]);
  await fleet.pause("bot");
  await pass(6 * 3600);
  expect(await findings()).toEqual([]);
  expect((await views.scorecard("bot")).signals.downtimeRatio).toBe(0.25);
  expect((await views.scoreHistory("bot", { limit: 9 })).points.map(({ reliability }) => reliability)).toEqual([
    1, 0.9,
  ]);
});

test("a score that changes soon after its last point gets the next from a later batch, or once the agent is quiet", async () => {
  const { send, pass, store } = await fleetWith();
  const pointsAfter = async (seconds, status?) => {
    await pass(seconds);
    if (status) await send("bot", [start(), { type: "run_end", status }]);
    return (await store.listScores("bot", { limit: 9 })).map(({ time }) => (time - START) / 1000);
  };
  expect(await pointsAfter(0, "ok")).toEqual([0]);
  expect(await pointsAfter(6, "error")).toEqual([0]);
  expect(await pointsAfter(6, "ok")).toEqual([0, 12]);
  expect(await pointsAfter(6, "ok")).toEqual([0, 12]);
  expect(await pointsAfter(9)).toEqual([0, 12]);
  expect(await pointsAfter(1)).toEqual([0, 12, 28]);
});

test("a sender's clock, ahead or behind, moves nobody's alarms", async () => {
  const { send, pass, findings } = await fleetWith();
  await send("honest", hanging());
  await send("behind", hanging({ time: START - 5 * HOUR_MS }));
  const { warnings } = await send("ahead", hanging({ time: START + 9000 * HOUR_MS }));
  expect(warnings).toMatchObject([{ message: expect.stringContaining("clock is 375d ahead") }]);
  await pass(899);
  expect(await findings()).toEqual([]);
  await pass(1);
  expect((await findings()).map(({ agent }) => agent).sort()).toEqual(["ahead", "behind", "honest"]);
});

test("an agent with nothing under way is not due again for an hour", async () => {
  const { send, store } = await fleetWith();
  await send("bot", [end()]);
  expect((await store.getAgent("bot")).dueAt).toBe(START + HOUR_MS);
});

test("a return to healthy is announced", async () => {
  const { send, heard } = await fleetWith({ healthScorecard: { windowSize: 2 } });
  await send("bot", [end({ status: "error" })]);
  await send(
    "bot",
    times(2, () => end()),
  );
  expect(heard).toEqual(["bot health.degraded", "bot health.healthy"]);
});

test("retention drops runs 30 days after they came, and keeps the agent", async () => {
  const { fleet, send, pass, views } = await fleetWith();
  await send("bot", [end({ run: "old" })]);
  await pass(2 * 86_400);
  await send("bot", [end({ run: "new" })]);
  await pass(29 * 86_400);
  await fleet.prune();
  expect((await views.runs({ limit: 9 })).items).toMatchObject([{ run: "new" }]);
  expect((await views.process("bot")).invocation_count).toBe(2);
});

test("a retention of less than an hour does not wait for the hour", async () => {
  const { fleet, store } = await fleetWith({ server: { retention: 1 } });
  const prune = vi.spyOn(store, "prune");
  await fleet.start();
  onTestFinished(() => fleet.stop());
  await vi.waitFor(() => expect(prune.mock.calls.length).toBeGreaterThan(1), { timeout: 30_000 });
});

test("a silent run is found although its agent's other runs keep sending", async () => {
  const { send, pass, findings, clock } = await fleetWith();
  await send("bot", hanging());
  for (let minute = 0; minute < 15; minute++) {
    clock.now += 60_000;
    await send("bot", [{ type: "heartbeat", run: "busy" }]);
    await pass(0);
  }
  expect(await findings()).toMatchObject([{ type: "stalled", run: "r1" }]);
});

test("the server's own outage is no silence of the agents", async () => {
  const before = await fleetWith({ expectEvery: "1h" });
  await before.send("bot", hanging());
  await before.pass(600);
  before.clock.now += 6 * HOUR_MS;
  const { pass, findings, views } = await before.another();
  await pass(0);
  await pass(299);
  expect(await findings()).toEqual([]);
  expect((await views.scorecard("bot")).signals.downtimeRatio).toBe(0);
  await pass(1);
  expect(await findings()).toMatchObject([{ type: "stalled" }]);
});

test("a replica that starts beside another brings no outage, and does not hide the last one", async () => {
  const before = await fleetWith();
  await before.send("bot", hanging());
  await before.pass(600);
  before.clock.now += 6 * HOUR_MS;
  const first = await before.another();
  await first.pass(0);
  for (let restarts = 0; restarts < 3; restarts++) await (await first.another()).pass(5);
  expect(await first.store.beat(first.clock.now, Infinity)).toEqual({
    from: START + 600_000,
    to: START + 600_000 + 6 * HOUR_MS,
  });
});

test("a replica that takes a batch before its clock hears of the store's outage forgives it too", async () => {
  const one = await fleetWith();
  const two = await one.another();
  await one.send("bot", hanging());
  await one.pass(600);
  one.clock.now += 6 * HOUR_MS;
  for (const { store, fleet } of [one, two]) {
    vi.spyOn(store, "beat").mockRejectedValueOnce(new Error("down"));
    await expect(fleet.tick()).rejects.toThrow("down");
  }
  await one.store.beat(one.clock.now, 0);
  await two.send("bot", [start({ run: "r2" })]);
  await one.pass(0);
  await one.pass(299);
  expect(await one.findings()).toEqual([]);
  await one.pass(1);
  expect(await one.findings()).toMatchObject([{ type: "stalled", run: "r1" }]);
});

test("a deleted agent that the config expects is watched again, afresh", async () => {
  const { fleet, send, pass, findings, views } = await fleetWith({ agents: { nightly: { expectEvery: "1h" } } });
  for (const name of ["nightly", "other"]) {
    await send(name, [end()]);
    await fleet.remove(name);
  }
  await pass(1);
  expect(await views.processes()).toMatchObject([{ name: "nightly", invocation_count: 0 }]);
  await pass(3601);
  expect(await findings()).toMatchObject([{ type: "missed_run", agent: "nightly" }]);
});

test("what had stalled before an outage is not reported again after it", async () => {
  const before = await fleetWith({ expectEvery: "10m" });
  await before.send("bot", hanging());
  await before.pass(1000);
  before.clock.now += 6 * HOUR_MS;
  const after = await before.another();
  for (const seconds of [0, 3600]) await after.pass(seconds);
  expect((await after.findings()).map(({ type }) => type).sort()).toEqual(["missed_run", "stalled"]);
});

test("a run that looped and died pauses the agent when it stalls, and not again when it is given up", async () => {
  const { fleet, send, pass, views } = await fleetWith({ health: { onAnomaly: "pause" } });
  await send(
    "bot",
    times(3, () => ({ type: "tool_call", tool: "search", args: {} })),
  );
  await pass(900);
  expect((await views.process("bot")).state).toBe("suspended");
  await fleet.resume("bot");
  await pass(86_400);
  expect(await views.process("bot")).toMatchObject({ state: "running", open_runs: 0, health_anomalies: 2 });
});

test("runs from a clock that is behind do not turn the status back", async () => {
  const { fleet, send, pass, heard } = await fleetWith({
    healthScorecard: { floors: { reliability: { degraded: 0.95 } } },
  });
  await send("bot", [end()]);
  await fleet.pause("bot");
  await pass(5 * 3600);
  await fleet.resume("bot");
  await send("bot", [end({ time: START - 3 * HOUR_MS })]);
  expect(heard.filter((notice) => notice.includes("health."))).toEqual(["bot health.degraded"]);
});
