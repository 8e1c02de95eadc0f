import { describe, expect, test } from "vitest";
import { times } from "../../../../test/scenario.js";
import { recover, stuckRun, watched } from "../../../../test/watched.js";
import { DEFAULT_SETTINGS } from "../../config/settings.js";
import { bandOf, compositeOf, worstFirst } from "./scorecard.js";

const HOUR = 3600;
const DAY = 24 * HOUR;

test.each([
  [0.94, 0.812, 0.776, 0.8542, "healthy"],
  [0.77, 0.92, 0.68, 0.8, "degraded"],
  [0.8001, 0.8001, 0.8001, 0.8001, "healthy"],
  [0.8001, 0.8, 0.8, 0.8, "degraded"],
  [0.6, 0.6, 0.6, 0.6, "degraded"],
  [0.5999, 0.5999, 0.5999, 0.5999, "critical"],
])("%d, %d and %d give %d, %s", (reliability, efficiency, memoryHygiene, composite, status) => {
  const scores = { reliability, efficiency, memoryHygiene };
  expect(compositeOf(scores, DEFAULT_SETTINGS.healthScorecard)).toBe(composite);
  expect(bandOf({ ...scores, composite }, { runs: 50 }, { ...DEFAULT_SETTINGS.healthScorecard, floors: {} })).toBe(
    status,
  );
});

test("a signal with no data costs nothing, and is listed", () => {
  expect(watched({ agent: "orders" }).monitor.scorecard()).toMatchObject({
    agentId: "orders",
    scores: { reliability: 1, efficiency: 1, memoryHygiene: 1, composite: 1 },
    status: "healthy",
    unmeasured: ["crashRate", "tokenSpend", "tokenBudget", "toolCallRatio", "stalenessRatio", "contradictionRate"],
    warnings: [],
    needsReview: false,
    updatedAt: "2026-03-02T09:00:00.000Z",
  });
});

describe("an agent that crashes 41 of its last 50 runs", () => {
  function crashing(healthScorecard = {}, preset = "default") {
    const watch = watched({ healthScorecard, preset });
    times(60, (index) => (index < 19 ? watch.monitor.recordSuccess() : watch.monitor.recordError("down")));
    return { ...watch, bands: () => watch.heard.filter((type) => /degraded|critical/.test(type)) };
  }

  test("is healthy by the literal formulas of the classic preset, with warnings", () => {
    expect(crashing({}, "classic").monitor.scorecard()).toMatchObject({
      scores: { reliability: 0.508, composite: 0.8032 },
      status: "healthy",
      signals: { runs: 50, crashRate: 0.82, consecutiveFailures: 41 },
      warnings: [
        { kind: "score", name: "reliability" },
        { kind: "anomaly", name: "high_error_rate" },
      ],
    });
  });

  test("is critical, and needs review until its anomalies are cleared", () => {
    const { monitor, bands } = crashing();
    // The first is for the incident, and the second for the scores.
    expect(bands()).toEqual(["health.degraded", "health.degraded", "health.critical"]);
    times(50, () => monitor.recordSuccess());
    expect(monitor.scorecard()).toMatchObject({ status: "healthy", needsReview: true });
    expect(bands()).toEqual(["health.degraded", "health.degraded", "health.critical", "health.degraded"]);
    monitor.clearAnomalies();
    expect(monitor.scorecard().needsReview).toBe(false);
  });

  test("is scored by the weights that are set, and announced only if that is enabled", () => {
    const weights = { reliability: 1, efficiency: 0, memoryHygiene: 0 };
    const { monitor, bands } = crashing({ weights, enabled: false });
    expect([monitor.scorecard().scores.composite, bands()]).toEqual([0.508, []]);
  });
});

test.each([
  ["x", "degraded"],
  [".x", "healthy"],
  ["xx", "degraded"],
  ["..x", "healthy"],
  [".xx", "degraded"],
  ["xxx", "critical"],
  ["x".repeat(50), "critical"],
])("the floors of reliability wait for three runs: after %s an agent is %s", (outcomes, status) => {
  const { monitor } = watched();
  for (const outcome of outcomes) monitor[outcome === "x" ? "recordError" : "recordSuccess"]();
  expect(monitor.scorecard().status).toBe(status);
});

describe("efficiency", () => {
  function efficiencyOf(options: object, calls: string, tokens = 0) {
    const { monitor } = watched(options);
    const run = monitor.startRun();
    run.modelResponse({ inputTokens: tokens / 2, outputTokens: tokens / 2 });
    for (const [id, outcome] of [...calls].entries()) run.toolCall("read", { id }).result(id, { ok: outcome === "." });
    run.end();
    return monitor.scorecard().scores.efficiency;
  }
  const QUOTA = { quotas: { tokenBudget: 1000 } };

  test.each([
    ["tokens without a budget cost nothing", {}, "...", 900, 1],
    ["tokens against their budget", QUOTA, "", 400, 0.8],
    ["calls over successful calls", {}, "....x", 0, 0.875],
    ["both together", QUOTA, "....x", 400, 0.675],
    ["no success counts as one", {}, "xx", 0, 0.5],
    ["no less than 0", QUOTA, "", 9000, 0],
    ["calls over runs, with perTurn", { healthScorecard: { toolCallRatio: "perTurn" } }, "..", 0, 0.5],
  ])("%s", (_name, options, calls, tokens, expected) => {
    expect(efficiencyOf(options, calls, tokens)).toBe(expected);
  });
});

describe("downtime", () => {
  test("is the share of the last 24 hours spent paused", () => {
    const { monitor, pass } = watched();
    const ratioAfter = (seconds: number) => {
      pass(seconds);
      return monitor.scorecard().signals.downtimeRatio;
    };
    monitor.pause();
    expect(ratioAfter(6 * HOUR)).toBe(0.25);
    expect(monitor.scorecard().scores.reliability).toBe(0.9);
    monitor.resume();
    expect([18, 3, 3].map((hours) => ratioAfter(hours * HOUR))).toEqual([0.25, 0.125, 0]);
  });

  test("or overdue, counted once where both hold", () => {
    const { monitor, pass } = watched({ expectEvery: "1h" });
    pass(4 * HOUR);
    monitor.recordSuccess();
    pass(2 * HOUR);
    monitor.pause();
    pass(2 * HOUR);
    monitor.resume();
    pass(HOUR);
    expect(monitor.scorecard().signals.downtimeRatio).toBe(0.25);
  });

  test("moves a dead agent's status as time passes", () => {
    const { monitor, pass, heard } = watched({
      expectEvery: "1h",
      healthScorecard: { floors: { reliability: { degraded: 0.7 } } },
    });
    pass(2 * DAY);
    times(3, () => monitor.tick());
    expect(heard).toEqual(["health.anomaly", "health.degraded"]);
    expect(monitor.scorecard().scores.reliability).toBe(0.6);
  });
});

describe("memory hygiene", () => {
  test("counts stale entries and contradicting writes", () => {
    const { monitor, pass } = watched();
    const run = monitor.startRun();
    for (const key of ["a", "b", "c"]) run.memory("write", { key });
    run.memory("delete", { key: "c" });
    pass(DAY);
    run.memory("write", { key: "b", contradiction: true });
    run.end();
    pass(29 * DAY);
    expect(monitor.scorecard().signals).toMatchObject({ stalenessRatio: 0, contradictionRate: 0.25 });
    pass(1);
    expect(monitor.scorecard().scores.memoryHygiene).toBe(0.625);
    monitor.configure({ memory: { stalenessThresholdDays: 7 } });
    expect(monitor.scorecard().signals.stalenessRatio).toBe(1);
  });

  test("takes the agent's own count where there is one", () => {
    const { monitor } = watched();
    monitor.record({ type: "memory", op: "snapshot", entries: 10, stale: 4 });
    expect(monitor.scorecard().scores.memoryHygiene).toBe(0.8);
  });
});

test("an open anomaly is a warning until it closes", () => {
  const watch = watched();
  const { monitor } = watch;
  stuckRun(monitor);
  monitor.clearAnomalies();
  expect(monitor.scorecard().warnings).toMatchObject([{ kind: "anomaly", name: "stuck" }]);
  recover(watch);
  expect(monitor.scorecard().warnings).toEqual([]);
});

test("scorecards sort by the lowest composite, then by id", () => {
  const cards = Object.entries({ b: 1, c: 0.5, a: 1 }).map(([agentId, composite]) => ({
    agentId,
    scores: { composite },
  }));
  expect(cards.sort(worstFirst).map(({ agentId }) => agentId)).toEqual(["c", "a", "b"]);
});
