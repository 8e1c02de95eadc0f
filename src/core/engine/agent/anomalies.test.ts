import { describe, expect, test } from "vitest";
import { times } from "../../../../test/scenario.js";
import { repeat, stuckRun, typesOf, watched } from "../../../../test/watched.js";

const REPLY = "Here is a reply of forty-three characters..";

/** The same examples hold for whole runs and for the shortcuts. */
describe.each([
  ["runs", (monitor, end) => monitor.record({ type: "run_end", ...end })],
  [
    "shortcuts",
    (monitor, { reply, error }) =>
      reply === undefined ? monitor[error ? "recordError" : "recordSuccess"](error) : monitor.recordResponse(reply),
  ],
])("through %s", (_door, finish) => {
  const FAIL = { status: "error", error: "down" };
  const reported = (monitor, ends: object[]) =>
    ends.map((end) => {
      const before = monitor.anomalies.length;
      finish(monitor, end);
      return monitor.anomalies.length > before;
    });

  test("of replies of 43, 2, 0 and 5 characters only the fourth fires", () => {
    const { monitor } = watched();
    const replies = [REPLY, "OK", "", "Done."].map((reply) => ({ reply }));
    expect(reported(monitor, replies)).toEqual([false, false, false, true]);
    expect(monitor.latestAnomaly).toMatchObject({
      type: "empty_response",
      evidence: { consecutiveCount: 3, maxChars: 10, lengths: [2, 0, 5] },
    });
  });

  test("of ten runs with five failures only the tenth fires", () => {
    const { monitor } = watched();
    const runs = [{}, FAIL, {}, FAIL, {}, FAIL, {}, {}, FAIL, FAIL];
    expect(reported(monitor, runs)).toEqual([...Array(9).fill(false), true]);
    expect(monitor.latestAnomaly).toMatchObject({
      type: "high_error_rate",
      evidence: { errorRate: 0.5, errorCount: 5, windowSize: 10, threshold: 0.5 },
    });
  });

  test("five empty replies are reported once, and without a cooldown three times", () => {
    const empty = Array(5).fill({ reply: "" });
    expect(reported(watched().monitor, empty)).toEqual([false, false, true, false, false]);
    expect(reported(watched({ health: { cooldown: 0 } }).monitor, empty)).toEqual([false, false, true, true, true]);
  });

  test("an agent that still answers with nothing has not recovered", () => {
    const { monitor, heard } = watched();
    reported(monitor, [...Array(5).fill({ reply: "" }), {}]);
    expect(heard).toEqual(["health.anomaly", "health.degraded"]);
    finish(monitor, { reply: REPLY });
    expect(heard.slice(2)).toEqual(["health.recovered"]);
  });

  test("an error rate has recovered once it is under the threshold again", () => {
    const { monitor } = watched({ health: { errorWindow: 4 } });
    reported(monitor, [{}, {}, FAIL, FAIL, {}, {}]);
    expect(monitor.healthStatus().healthy).toBe(false);
    finish(monitor, {});
    expect(monitor.healthStatus().healthy).toBe(true);
  });
});

describe("the cooldown", () => {
  test("silences the same subject in any run, but no other, and thins no finding", () => {
    const { monitor } = watched();
    const findings = [];
    monitor.on("finding", (finding) => findings.push(finding));
    for (const q of ["mugs", "mugs", "cups"]) stuckRun(monitor, q);
    expect(monitor.anomalies.map(({ evidence }) => evidence.args)).toEqual(['{"q":"mugs"}', '{"q":"cups"}']);
    expect([findings.length, monitor.failureStats().total]).toEqual([3, 3]);
  });

  test("counts from the last report, by the events' own time", () => {
    const { monitor } = watched({ health: { emptyThreshold: 2 } });
    for (const time of [999, 1000, 1200, 1299, 1300]) monitor.record({ type: "run_end", reply: "", time });
    expect(monitor.anomalies.map(({ time }) => Date.parse(time) / 1000)).toEqual([1000, 1300]);
  });
});

test("one episode is one finding, which notifies once and is updated in place", () => {
  const { monitor, heard } = watched({ agent: "orders", health: { cooldown: 0 } });
  const run = monitor.startRun({ run: "r1" });
  repeat(run, 3);
  const [first] = run.classify();
  expect(first).toMatchObject({ agent: "orders", run: "r1", step: 7, count: 3, time: "2026-03-02T09:00:00.000Z" });
  repeat(run, 1);
  expect(run.classify()).toMatchObject([{ id: first.id, step: 7, count: 4, steps: [2, 4, 6, 8] }]);
  expect(heard).toEqual(["health.anomaly", "health.degraded"]);
});

test("a low finding is no anomaly", () => {
  const { monitor, heard } = watched({ detectors: { stuck: { severity: "low" } } });
  expect(typesOf(stuckRun(monitor).classify())).toContain("stuck");
  expect(heard).toEqual([]);
});

describe("the classic recovery", () => {
  test("takes a later run that succeeds", () => {
    const { monitor } = watched({ preset: "classic" });
    const recoveries = [];
    monitor.on("health.recovered", (recovery) => recoveries.push(recovery));
    stuckRun(monitor);
    for (const end of [{ status: "error" }, { status: "cancelled" }, { willRetry: true }]) monitor.startRun().end(end);
    stuckRun(monitor);
    expect(recoveries).toEqual([]);
    times(2, () => monitor.startRun().end());
    expect(recoveries).toEqual([{ agent: "default", time: "2026-03-02T09:00:00.000Z", types: ["stuck"] }]);
  });

  test("waits for the last open anomaly, and names them all", () => {
    const { monitor } = watched({ preset: "classic" });
    const recoveries = [];
    monitor.on("health.recovered", ({ types }) => recoveries.push(types));
    times(3, () => monitor.recordResponse(""));
    stuckRun(monitor);
    monitor.recordSuccess();
    expect(typesOf(monitor.healthStatus().openAnomalies)).toEqual(["empty_response"]);
    monitor.recordResponse(REPLY);
    expect(recoveries).toEqual([["empty_response", "stuck"]]);
  });

  test("is not granted by another run while the sick one goes on, unless that has stalled", () => {
    const { monitor, pass, heard } = watched({ preset: "classic" });
    repeat(monitor.startRun(), 3);
    monitor.startRun().end();
    expect(heard).toEqual(["health.anomaly"]);
    pass(900);
    monitor.tick();
    monitor.startRun().end();
    expect(heard).toEqual(["health.anomaly", "health.anomaly", "health.recovered"]);
  });

  test("is undone by a relapse, which is told also within the cooldown", () => {
    const { monitor, heard } = watched({ preset: "classic" });
    stuckRun(monitor);
    monitor.recordSuccess();
    stuckRun(monitor);
    expect(monitor.healthStatus().healthy).toBe(false);
    monitor.recordSuccess();
    expect(monitor.healthStatus().healthy).toBe(true);
    expect(heard).toEqual(times(2, () => ["health.anomaly", "health.recovered"]).flat());
  });
});

test("clearing empties the list only", () => {
  const { monitor, pass } = watched({ health: { onAnomaly: "pause" } });
  times(3, () => monitor.recordResponse(""));
  expect(monitor.clearAnomalies()).toBe(1);
  expect(monitor.healthStatus()).toMatchObject({ state: "suspended", healthy: false, latestAnomaly: null });
  expect(monitor.recordResponse("")).toBeNull();
  pass(300);
  expect(monitor.recordResponse("").evidence.consecutiveCount).toBe(5);
});
