import { expect, test } from "vitest";
import { FAKE_KEY } from "../fake-secrets.js";
import { fleetWith } from "../fleet.js";
import { describeWithPostgres } from "../programs.js";
import { call, end, START, shell, start, times } from "../scenario.js";
import { typesOf } from "../watched.js";
import { sameIn, throughLibrary, throughScan, throughServer, timed } from "./doors.js";

const search = call("search", { q: "tea" }, ["green"]);
const usage = { type: "model_response", inputTokens: 100 };
const looping = timed("r", [
  start({ input: "Find tea" }),
  usage,
  times(3, () => search),
  end({ reply: "There is green tea." }),
]);
const overtaken = [looping[0], looping.at(-1), ...looping.slice(1, -1)];

test("a run whose end overtakes its other events is judged whole, by every door", async () => {
  const expected = sameIn(throughLibrary(looping));
  expect([typesOf(expected.findings), expected.runs["bot r"].toolCalls]).toEqual([["stuck"], 3]);
  expect(sameIn(throughLibrary(overtaken))).toEqual(expected);
  expect(sameIn(await throughScan(overtaken))).toEqual(expected);
  for (const batches of [[100], [1], [-1], [2, 100]]) {
    expect(sameIn(await throughServer(overtaken, {}, batches))).toEqual(expected);
  }
});

test("its timeline, report, scores and actions follow", async () => {
  const { parts } = await throughServer(overtaken, { health: { onAnomaly: "pause" } }, [2, 100]);
  const first = await parts.views.run("bot", "r", { limit: 5 });
  const rest = await parts.views.run("bot", "r", { limit: 5, cursor: first.nextCursor });
  expect([...first.timeline, ...rest.timeline].map(({ step, event, late }) => [step, event.type, late])).toEqual(
    looping.map(({ type }, index) => [index + 1, type, false]),
  );
  expect(await parts.views.runReport("bot", "r", { format: "markdown" })).toContain("stuck");
  expect((await parts.views.scorecard("bot")).signals).toMatchObject({ runs: 1, tokenSpend: 100 });
  expect(parts.heard).toEqual(["bot health.anomaly", "bot health.degraded", "bot process.suspended"]);
});

test("a finding that rested on missing events is withdrawn", async () => {
  const [red, green] = [shell("pytest", "1 failed in 1s", 1), shell("pytest", "4 passed in 1s")];
  const events = timed("r", [start(), red, green, end({ reply: "All tests pass." })]);
  const { findings, parts } = await throughServer(events.toSpliced(3, 2));
  expect(typesOf(findings)).toEqual(["false_success"]);
  await parts.fleet.ingest(events.slice(3, 5));
  expect(await parts.findings()).toEqual([]);
  expect(await parts.views.anomalies("bot", true)).toEqual([]);
  expect((await parts.views.runs({ limit: 1 })).items[0].worst).toBeUndefined();
});

test("a subagent's work counts for its parent's reply, though it comes after it", async () => {
  const parent = timed("p", [
    start(),
    shell("pytest", "1 failed in 1s", 1),
    end({ reply: "All tests pass.", time: START + 60_000 }),
  ]);
  const child = timed("c", [start({ parent: "p" }), shell("pytest", "4 passed in 1s"), end()], { from: 10 });
  expect((await throughServer([...parent, ...child], {}, [1])).findings).toEqual([]);
  expect((await throughScan([...parent, ...child])).findings).toEqual([]);
  expect(throughLibrary([...parent, ...child]).findings).toEqual([]);
});

test("batches that are sent at the same time are judged as if they had come in order", async () => {
  const { fleet, clock, findings, store } = await fleetWith();
  clock.now += 60_000;
  await Promise.all(looping.toReversed().map((event) => fleet.ingest([event])));
  expect(await findings()).toMatchObject([{ type: "stuck", steps: throughLibrary(looping).findings[0].steps }]);
  expect((await store.getAgent("bot")).reading.counters).toMatchObject({ inputTokens: 100, tools: [{ ok: 3 }] });
});

test("a batch without ids that is sent again counts once", async () => {
  const pay = timed("r", [start(), usage, times(2, () => call("pay", { to: "ann" })), end()]);
  const { findings, runs, answers } = await throughServer([...pay, ...pay], {}, [pay.length]);
  expect([findings, runs["bot r"], answers[1].duplicate]).toMatchObject([
    [{ severity: "low", count: 2 }],
    { toolCalls: 2, tokens: 100 },
    pay.length,
  ]);
  expect(sameIn(await throughScan([...pay, ...pay]))).toEqual({ findings, runs });
});

test("an import that goes on with a run, however much later, knows its earlier calls", async () => {
  const { parts } = await throughServer(looping.slice(0, 6), {}, [100], { imported: true });
  await parts.pass(3600);
  expect((await parts.views.process("bot")).open_runs).toBe(0);
  await parts.fleet.ingest(looping.slice(6), { imported: true });
  expect(typesOf(await parts.findings())).toEqual(["stuck"]);
  expect((await parts.views.runs({ limit: 9 })).items).toMatchObject([{ status: "ok", toolCalls: 3, tokens: 100 }]);
  expect((await parts.store.getAgent("bot")).reading.counters.inputTokens).toBe(100);
});

test("a clock that steps back does not part a result from its call, or end a run early", async () => {
  const events = looping.map((event, index) => ({
    ...event,
    call: `c${index >> 1}`,
    time: event.time - (index > 6 ? 1500 : 0),
  }));
  events.at(-1).time = START;
  for (const { findings } of [
    await throughServer(events, {}, [1]),
    await throughScan(events),
    throughLibrary(events),
  ]) {
    expect(typesOf(findings)).toEqual(["stuck"]);
  }
});

const everyDoor = async (events, config = {}) => [
  await throughServer(events, config, [1]),
  await throughServer(events, config, [-1]),
  await throughServer(events, config, [100]),
  await throughScan(events, config),
  throughLibrary(events, config),
];

test("events without a time stay in their places among those of a clock that is behind", async () => {
  const round = (n) => [
    call("edit_file", { path: "a.py", text: `${n}` }).map((event) => ({ ...event, time: undefined })),
    shell("make build", "built"),
  ];
  const events = timed("r", [{ ...start(), time: undefined }, times(8, round), end({ reply: "It builds now." })], {
    from: -300,
  });
  for (const { findings, runs } of await everyDoor(events)) {
    expect([findings.filter(({ severity }) => severity !== "low"), runs["bot r"].verdict]).toEqual([[], "allow"]);
  }
});

test("an event that moves a finding's steps makes it no news, and keeps its action", async () => {
  const config = { health: { onAnomaly: "pause", cooldown: 0 } };
  const events = [looping[0], ...looping.slice(2, -1), looping[1], looping.at(-1)];
  const { parts, findings } = await throughServer(events, config, [1]);
  expect(parts.heard).toEqual(["bot health.anomaly", "bot health.degraded", "bot process.suspended"]);
  expect(findings).toEqual(throughLibrary(looping, config).findings);
  expect(await parts.views.anomalies("bot")).toMatchObject([{ id: findings[0].id, open: true }]);
  expect((await parts.store.getAgent("bot")).reading.counters.findings).toMatchObject([{ count: 1 }]);
  expect(throughLibrary(events, config).monitors.get("bot").state).toBe("suspended");
});

test("a late event does not bring today's pause onto a run that has ended", async () => {
  const events = timed("r", [start(), usage, search, end()]);
  const { parts } = await throughServer(events.toSpliced(1, 1));
  await parts.fleet.pause("bot");
  await parts.fleet.ingest([events[1]]);
  expect((await parts.views.runs({ limit: 1 })).items).toMatchObject([{ status: "ok", verdict: "allow", tokens: 100 }]);
});

test("a family's checks count in their order, whichever comes first or whose clock is ahead", async () => {
  const [red, green] = [1, 0].map((exitCode) => ({ type: "check", kind: "test", exitCode }));
  const [begin, failed, reply] = timed("p", [
    start(),
    red,
    { ...end({ reply: "All tests pass." }), time: START + 13_000 },
  ]);
  const child = (from) => timed("c", [start({ parent: "p" }), green, end()], { from });
  for (const events of [
    [begin, ...child(5), failed, reply],
    [begin, failed, ...child(15), reply],
  ]) {
    for (const { findings } of await everyDoor(events)) expect(findings).toEqual([]);
  }
});

test("a replay knows the jobs that earlier runs of the session left running", async () => {
  const job = call("bash", { command: "pytest" }, "started", { job: "j", running: true });
  const ending = { type: "job_end", job: "j", exitCode: 1, output: "2 failed, 3 passed in 1s" };
  const first = timed("one", [start({ session: "s" }), job, end()]);
  const second = timed("two", [start({ session: "s" }), usage, ending, end({ reply: "All tests pass." })], {
    from: 60,
  });
  for (const { findings } of await everyDoor([...first, ...second.toSpliced(1, 1), second[1]])) {
    expect(typesOf(findings)).toEqual(["false_success"]);
  }
});

test.for([{}, { capture: "none" }])(
  "a sender's own fields are not taken for those that order events, under %j",
  async (config) => {
    const own = { type: "letter", copiedTo: [FAKE_KEY], stamped: FAKE_KEY, senderTime: FAKE_KEY };
    const { parts } = await throughServer(timed("r", [own]), config);
    const [{ event }] = (await parts.views.run("bot", "r", { limit: 1 })).timeline;
    expect(Object.keys(event)).toEqual(expect.arrayContaining(Object.keys(own)));
    expect(JSON.stringify(await parts.store.listEntries({ agent: "bot", limit: 9, keep: "oldest" }))).not.toContain(
      FAKE_KEY,
    );
  },
);

describeWithPostgres("on PostgreSQL", (postgres) => {
  test("a replay finds, withdraws and links what it does on SQLite", async () => {
    const [red, green] = [shell("pytest", "1 failed in 1s", 1), shell("pytest", "4 passed in 1s")];
    const parent = timed("p", [start(), red, { ...end({ reply: "All tests pass." }), time: START + 60_000 }]);
    const child = timed("c", [start({ parent: "p", parentAgent: "bot" }), green, end()], { agent: "aide", from: 10 });
    const events = [...overtaken, ...parent, ...child];
    for (const batches of [[1], [-2], [2, 100]]) {
      const judged = await throughServer(events, {}, batches, { database: postgres.newStoreUrl() });
      expect(typesOf(judged.findings)).toEqual(["stuck"]);
      expect(sameIn(judged)).toEqual(sameIn(await throughServer(events, {}, batches)));
    }
  });
});
