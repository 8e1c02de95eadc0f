import { describe, expect, test } from "vitest";
import { times } from "../../../test/scenario.js";
import { repeat, stateOf, typesOf, watched } from "../../../test/watched.js";
import { defineDetector } from "../../index.js";

/** Reports whatever an event of the type `report` holds. */
const parrot = defineDetector({
  ...{ id: "parrot", severity: "high", summary: "", advice: "" },
  on: { anyEvent: (event, { report }) => event.type === "report" && report({ description: "Seen.", ...event }) },
});

function flooded(count: number, eventsOf: (index: number) => object[], options = {}) {
  const { monitor } = watched({ customDetectors: [parrot], logger: null, ...options });
  for (let index = 0; index < count; index++) for (const event of eventsOf(index)) monitor.record(event);
  return { monitor, ...stateOf(monitor) };
}

function expectFull(size: number, bound: number) {
  expect(size).toBeLessThanOrEqual(bound);
  expect(size).toBeGreaterThan(bound * 0.9);
}

test("ended runs, families, sessions, anomalies, cooldowns and scored runs", () => {
  const { runs, agent } = flooded(
    2300,
    (index) => [
      { type: "run_start", session: `s${index}` },
      { type: "prompt", text: "Be brief" },
      { type: "model_response" },
      { type: "report", subject: `${index}` },
      { type: "run_end", status: "error" },
    ],
    { budget: { maxTokensPerRun: 1 }, healthScorecard: { enabled: false } },
  );
  expectFull(runs.ended.size, 1000);
  expect(runs.families.size).toBeLessThanOrEqual(2000);
  expect(runs.families.size).toBeGreaterThanOrEqual(1000);
  expectFull(runs.sessions.size, 1002);
  expectFull(agent.anomalies.list.length, 1000);
  expect([agent.incidents.unresolved.size, agent.incidents.affected.size]).toEqual([2, 0]);
  expectFull(agent.anomalies.reportedAt.size, 2000);
  expectFull(agent.scores.runs.length, 50);
  expect(agent.anomalies.list.at(-1).subject).toBe("2299");
});

test("event ids and memory entries", () => {
  const { runs, agent } = flooded(10_500, (index) => [
    { type: "memory", op: "write", key: `${index}`, id: `${index}` },
  ]);
  expectFull(runs.recentEventIds.size, 10_000);
  expectFull(agent.scores.memoryWrittenAt.size, 10_000);
});

test("open calls, distinct calls, and the tools and calls of the gauges", () => {
  const { runs, agent } = flooded(
    2100,
    (index) => times(2, () => ({ type: "tool_call", tool: `t${index}`, args: {} })),
    {
      metrics: { toolRepetitionThreshold: 2, maxTools: 50 },
    },
  );
  const [{ history }] = runs.open.values();
  expectFull(history.open.length, 1000);
  expectFull(history.seen.size, 512);
  expectFull(agent.gauges.bursts.size, 2000);
  expect([agent.gauges.toolRepetitions.size, agent.gauges.toolRepetitions.get("other")]).toEqual([51, 2050]);
});

test("the calls that the ladder knows", () => {
  const nudged = (id: number) => [
    { type: "tool_call", tool: "read", args: { id } },
    { type: "tool_result", ok: false },
  ];
  const { runs } = flooded(600, (id) => [...nudged(id), ...nudged(id)]);
  expectFull([...runs.open.values()][0].ladder.nudged.size, 512);
});

test("spells of downtime, and findings that belong to no run", () => {
  const { monitor, pass } = watched({ expectEvery: 1, logger: null });
  times(1100, () => [pass(2), monitor.tick(), monitor.record({ type: "heartbeat" })]);
  const { agent } = stateOf(monitor);
  expectFull(agent.scores.downtime.length, 1000);
  expectFull(agent.findings.length, 20);
});

describe("open runs", () => {
  test("at the limit, one that has long been idle is given up: it counts in no window, and its action runs", () => {
    const { monitor, pass } = watched({ health: { onAnomaly: "pause" }, limits: { maxOpenRuns: 10 } });
    const [busy, idle] = [monitor.startRun(), monitor.startRun()];
    repeat(idle, 3);
    pass(900);
    busy.heartbeat();
    times(8, () => monitor.startRun());
    expect(monitor.state).toBe("running");
    monitor.startRun();
    expect([monitor.getRun(idle.id), monitor.getRun(busy.id)?.id]).toEqual([undefined, busy.id]);
    expect([monitor.state, monitor.scorecard().signals.runs]).toEqual(["suspended", 0]);
    expect(typesOf(idle.classify())).toEqual(["stuck"]);
  });

  test("keep their budget however many others come and go", () => {
    const { monitor } = watched({ budget: { maxTokensPerRun: 10 } });
    const long = monitor.startRun();
    long.modelResponse({ inputTokens: 10 });
    times(4100, () => ["run_start", "model_response", "run_end"].map((type) => monitor.record({ type })));
    expect(long.modelResponse({ inputTokens: 1 }).action).toBe("stop");
  });
});

describe("a run's findings", () => {
  const findingsOf = ({ runs }) => [...runs.open.values()][0].findings;

  test("are at most 100 of a type; the last takes in the rest", () => {
    const findings = findingsOf(flooded(150, (episode) => [{ type: "report", episode }]));
    expect([findings.length, findings.at(-1).count]).toEqual([100, 51]);
  });

  test("name the first 99 steps and the latest", () => {
    const [{ steps, count }] = findingsOf(flooded(150, () => [{ type: "report" }]));
    expect([count, steps]).toEqual([150, [...times(99, (index) => index + 1), 150]]);
  });

  test("have bounded text and evidence", () => {
    const long = "word ".repeat(1000);
    const list = times(50, (index) => index);
    const evidence = { long, list, nested: { ...list }, deep: [[[[[1]]]]] };
    const report = { type: "report", description: long, subject: long, nudge: long };
    const { monitor } = flooded(0, () => []);
    const { findings, verdict } = monitor.record({ ...report, evidence });
    const [{ description, subject, evidence: kept }] = findings;
    expect([description, subject, kept.long, kept.list, Object.keys(kept.nested)].map(({ length }) => length)).toEqual([
      500, 200, 300, 20, 20,
    ]);
    expect(kept.deep).toEqual([[["[too deep]"]]]);
    expect(verdict.message).toHaveLength("Telltale: ".length + 1000);
  });
});
