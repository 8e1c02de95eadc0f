import { describe, expect, test } from "vitest";
import { watched } from "../../../../test/watched.js";
import { DEFAULT_SETTINGS } from "../../config/settings.js";
import { createGauges, foldCallStart, forgetOldBursts } from "./gauges.js";

test("the gauges start at zero", () => {
  expect(watched().monitor.progress()).toEqual({
    testFailureStreak: 0,
    secondsSinceLastGreen: 0,
    everGreen: false,
    toolErrorRate: 0,
    toolRepetitions: {},
  });
});

describe("the test failure streak", () => {
  test.each([
    { counts: [5, 5, 5], streaks: [1, 2, 3] },
    { counts: [5, 4, 0, 2], streaks: [1, 0, 0, 1] },
    { counts: [5, undefined, 6, undefined, 5], streaks: [1, 2, 3, 4, 0] },
  ])("is $streaks for $counts, across runs", ({ counts, streaks }) => {
    const { monitor } = watched();
    const seen = counts.map((failures) => {
      monitor.startRun().check("test", { exitCode: failures === 0 ? 0 : 1, failures });
      return monitor.progress().testFailureStreak;
    });
    expect(seen).toEqual(streaks);
  });

  test("reads tests from a tool call, which is then no tool error, and passes over a linter", () => {
    const { monitor } = watched();
    const run = monitor.startRun();
    run.toolCall("bash", { command: "pytest" }).result("=== 2 failed, 3 passed in 0.12s ===", { exitCode: 1 });
    for (const exitCode of [1, 0]) run.check("lint", { exitCode });
    expect(monitor.progress()).toMatchObject({ testFailureStreak: 1, toolErrorRate: 0 });
  });
});

test.each(["test", "lint", "typecheck"])("the time since a green %s is current whenever it is read", (kind) => {
  const { monitor, pass } = watched();
  const run = monitor.startRun();
  run.check(kind, { exitCode: 1 });
  pass(60);
  expect(monitor.progress()).toMatchObject({ everGreen: false, secondsSinceLastGreen: 0 });
  run.check(kind, { exitCode: 0 });
  pass(90);
  run.check(kind, { exitCode: 1 });
  expect(monitor.progress()).toMatchObject({ everGreen: true, secondsSinceLastGreen: 90 });
});

test("the tool error rate is that of the last calls", () => {
  const { monitor } = watched({ metrics: { errorRateWindow: 4 } });
  const rates = [false, true, true, true, true, false].map((ok) => {
    monitor.startRun().toolCall("read", {}).result("", { ok });
    return monitor.progress().toolErrorRate;
  });
  expect(rates).toEqual([1, 1 / 2, 1 / 3, 1 / 4, 0, 1 / 4]);
  monitor.configure({ metrics: { errorRateWindow: 2 } });
  expect(monitor.progress().toolErrorRate).toBe(1 / 2);
});

describe("bursts of one call, adjacent or not, across runs", () => {
  test.each([
    ["count once, however long they last", [0, 1, 1, 1, 1, 1], [0, 0, 1, 1, 1, 1]],
    ["must fit in the window", [0, 6, 6, 6], [0, 0, 0, 0]],
    ["count again once the calls have thinned out", [0, 1, 1, 11, 1, 1], [0, 0, 1, 1, 1, 2]],
    ["do not count again while the window stays full", [0, 3, 3, 3, 3, 3], [0, 0, 1, 1, 1, 1]],
  ])("%s", (_name, minutesBefore, expected) => {
    const { monitor, pass } = watched();
    const totals = minutesBefore.map((minutes, index) => {
      pass(minutes * 60);
      const run = monitor.startRun();
      run.toolCall("search", { q: "mugs" }).result(index);
      run.toolCall("search", { q: index });
      run.toolCall("search");
      return monitor.progress().toolRepetitions.search ?? 0;
    });
    expect(totals).toEqual(expected);
  });

  test("have a threshold and a window that can be set", () => {
    const { monitor, pass } = watched({ metrics: { toolRepetitionThreshold: 2, toolRepetitionWindow: "1h" } });
    monitor.recordToolCall("search", {});
    pass(3000);
    monitor.recordToolCall("search", {});
    expect(monitor.progress().toolRepetitions).toEqual({ search: 1 });
  });
});

test("calls that are too old for a burst are forgotten, by the sender's clock", () => {
  const { metrics } = DEFAULT_SETTINGS;
  const gauges = createGauges();
  const call = (key: string, minute: number) =>
    foldCallStart(gauges, { kind: "callStarted", tool: "search", key, time: minute * 60_000 }, metrics);
  for (const [key, minute] of [
    ["old", 0],
    ["twice", 1],
    ["twice", 2],
    ["recent", 14],
    ["recent", 15],
  ])
    call(key, minute);
  forgetOldBursts(gauges, Date.UTC(2026, 0, 1), metrics);
  expect(gauges.bursts.size).toBe(1);
  call("recent", 16);
  expect(gauges.toolRepetitions.get("search")).toBe(1);
});
