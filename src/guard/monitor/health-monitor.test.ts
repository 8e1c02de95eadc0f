import { describe, expect, onTestFinished, test, vi } from "vitest";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
import { times } from "../../../test/scenario.js";
import { stuckRun, typesOf, watched } from "../../../test/watched.js";
import { ConfigError, HealthMonitor } from "../../index.js";

test("a run that owns up to a failure is healthy", () => {
  const warn = vi.spyOn(console, "warn");
  onTestFinished(() => warn.mockRestore());
  const monitor = new HealthMonitor({ agent: "orders", health: { onAnomaly: "pause" } });
  monitor.on("health.anomaly", (anomaly) => console.warn(anomaly.description));

  const run = monitor.startRun({ input: "Reorder the blue mugs" });
  const call = run.toolCall("search", { q: "blue mug" });
  call.result({ error: "not found" });
  run.decision("ask the user", { reasoning: "The mug was not found" });
  run.end({ reply: "The blue mug is gone. Will white do?" });

  expect(call.verdict).toEqual({ action: "allow" });
  expect(run.classify()).toEqual([]);
  expect(monitor.failureStats()).toEqual({ total: 0, bySeverity: { high: 0, medium: 0, low: 0 }, byType: {} });
  expect(monitor.scorecard()).toMatchObject({ agentId: "orders", status: "healthy", signals: { runs: 1 } });
  expect(warn).not.toHaveBeenCalled();
});

test("the status counts anomalies, and the stats count findings", () => {
  const { monitor } = watched({ agent: "orders" });
  for (const q of ["mugs", "cups", "cups"]) stuckRun(monitor, q);
  times(10, () => monitor.recordError());
  expect(monitor.healthStatus()).toMatchObject({
    ...{ agent: "orders", enabled: true, state: "running", healthy: false, totalAnomalies: 3 },
    anomalyCounts: { stuck: 2, high_error_rate: 1 },
    latestAnomaly: { type: "high_error_rate" },
  });
  expect(monitor.failureStats()).toMatchObject({
    total: 7,
    bySeverity: { high: 4, medium: 3, low: 0 },
    byType: { stuck: { count: 3, description: expect.stringContaining("same call") } },
  });
});

test("what a caller is handed is a copy", () => {
  const { monitor } = watched();
  const spoil = (value) => {
    if (typeof value !== "object" || value === null) return;
    for (const key of Object.keys(value)) value[key] = spoil(value[key]);
  };
  for (const type of ["finding", "health.anomaly"]) monitor.on(type, spoil);
  const run = stuckRun(monitor);
  const views = () => [
    ...[run.classify(), monitor.anomalies, monitor.latestAnomaly, monitor.healthStatus(), monitor.settings],
    ...[monitor.failureStats(), monitor.scorecard(), monitor.progress()],
  ];
  const before = structuredClone(views());
  spoil(views());
  expect(views()).toEqual(before);
  expect([before[0][0].type, before[2].type]).toEqual(["stuck", "stuck"]);
});

describe("the shortcuts", () => {
  const calls = (monitor, tools: string) => [...tools].map((tool) => monitor.recordToolCall(tool, {})?.type ?? null);

  test("recordToolCall judges the calls alone, on the call itself", () => {
    expect(calls(watched().monitor, "aaaa")).toEqual([null, null, "stuck", null]);
    expect(calls(watched().monitor, "abab")).toEqual([null, null, null, "loop"]);
  });

  test.each([
    ["recordSuccess", null],
    ["recordError", null],
    ["recordResponse", "stuck"],
  ])("after %s, the third same call gives %s", (shortcut, expected) => {
    const { monitor } = watched();
    calls(monitor, "aa");
    monitor[shortcut]("Some words for the person");
    expect(calls(monitor, "a")).toEqual([expected]);
  });

  test("recordResponse feeds only the reply streak, which the others leave alone", () => {
    const { monitor } = watched();
    for (const reply of [" \n", undefined, null]) expect(monitor.recordResponse(reply)).toBeNull();
    expect(monitor.scorecard().signals.runs).toBe(0);
    monitor.recordSuccess();
    monitor.recordError(new Error("down"));
    expect(monitor.recordResponse("👍").evidence.lengths).toEqual([0, 0, 1]);
  });

  test("do not mix with a run that is open", () => {
    const { monitor } = watched();
    const run = monitor.startRun();
    calls(monitor, "aaa");
    monitor.recordSuccess();
    expect([run.classify(), monitor.getRun(run.id)?.id]).toEqual([[], run.id]);
  });

  test("leave no run behind that stalls", () => {
    const { monitor, pass } = watched();
    calls(monitor, "a");
    pass(3600);
    monitor.tick();
    expect(monitor.anomalies).toEqual([]);
  });

  test("count a success as one, since they never told of a stop", () => {
    const { monitor } = watched();
    monitor.pause();
    calls(monitor, "a");
    monitor.recordSuccess();
    expect(monitor.scorecard().signals.crashRate).toBe(0);
  });
});

describe("record", () => {
  test("gives the verdict and the new findings, and stamps a missing time", () => {
    const { verdict, findings } = watched().monitor.record({ type: "retrieval", source: "docs", score: 0.1 });
    expect(verdict).toEqual({ action: "allow" });
    expect(findings).toMatchObject([{ type: "retrieval_mismatch", time: "2026-03-02T09:00:00.000Z" }]);
  });

  test("says why it refuses an event, each time to listeners and once in the log", () => {
    const { monitor, faults, log } = watched();
    const results = times(2, () => monitor.record({ type: "tool_call" }));
    expect(results[1]).toEqual({ verdict: { action: "allow" }, findings: [], problem: 'tool_call: "tool" is missing' });
    expect([faults.splice(0).length, log.length]).toEqual([2, 1]);
  });

  test("refuses another agent's event, if the monitor has a name", () => {
    const event = { type: "heartbeat", agent: "mail" };
    const { monitor, faults } = watched({ agent: "orders" });
    expect(monitor.record(event).problem).toContain("needs a monitor of its own");
    expect(faults.splice(0)).toHaveLength(1);
    expect(watched().monitor.record(event).problem).toBeUndefined();
  });

  test("warns once of a type that is a near miss", () => {
    const { monitor, log } = watched();
    times(2, () => monitor.record({ type: "toolCall" }));
    expect(log).toEqual([expect.stringContaining('did you mean "tool_call"?')]);
  });

  test("lets a call through when the monitor itself fails, and logs that", () => {
    let isBroken = false;
    const now = () => (isBroken ? JSON.parse("no clock") : 0);
    const { monitor, faults, log } = watched({ now });
    const run = monitor.startRun();
    monitor.pause();
    isBroken = true;
    expect([run.toolCall("search", {}).verdict.action, monitor.recordResponse("")]).toEqual(["allow", null]);
    expect(faults.splice(0)).toHaveLength(2);
    expect(log[1]).toContain("was let through");
  });
});

describe("the config", () => {
  test("is checked at the start", () => {
    expect(() => new HealthMonitor({ health: { stuckThreshold: 1 } })).toThrow(ConfigError);
    for (const agent of ["", 7, "a".repeat(201)]) expect(() => new HealthMonitor({ agent })).toThrow("1 to 200");
  });

  test("has a block for this agent", () => {
    const agents = { mail: { health: { errorWindow: 4 } }, orders: { health: { errorWindow: 6 } } };
    const { monitor } = watched({ agent: "mail", agents });
    expect(monitor.settings.health.errorWindow).toBe(4);
    monitor.configure({ health: { errorWindow: 8 } });
    expect(monitor.settings.health.errorWindow).toBe(8);
  });

  test("stays as it was after a wrong change", () => {
    const { monitor } = watched();
    const before = monitor.settings;
    expect(() => monitor.configure({ health: { cooldown: 0, loopMinRepeats: 11 } })).toThrow(ConfigError);
    monitor.configure({});
    expect(monitor.settings).toEqual(before);
  });

  test("switches all detectors off and on again", () => {
    const { monitor } = watched({ health: { enabled: false } });
    expect([stuckRun(monitor).classify(), monitor.healthStatus().enabled]).toEqual([[], false]);
    monitor.configure({ health: { enabled: null } });
    expect(typesOf(stuckRun(monitor).classify())).toEqual(["stuck"]);
  });
});

test("the reason for a pause is masked", () => {
  const { monitor, log } = watched();
  monitor.pause(`${FAKE_KEY} has leaked`);
  expect(log).toEqual(["telltale: default: paused ([masked] has leaked)"]);
});

describe("the timer", () => {
  function ticking(options: object) {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    return new HealthMonitor({ logger: null, ...options });
  }

  test("starts with the first event, finds a stalled run, and ends with close", async () => {
    const monitor = ticking({});
    expect(vi.getTimerCount()).toBe(0);
    monitor.startRun();
    vi.advanceTimersByTime(900_000);
    expect(typesOf(monitor.anomalies)).toEqual(["stalled"]);
    await monitor.close();
    monitor.startRun();
    expect(vi.getTimerCount()).toBe(0);
  });

  test("finds an agent that never ran", () => {
    const monitor = ticking({ expectEvery: "1m" });
    vi.advanceTimersByTime(3_600_000);
    expect(typesOf(monitor.anomalies)).toEqual(["missed_run"]);
  });

  test("does not keep the process alive", async () => {
    const timers = () => process.getActiveResourcesInfo().filter((name) => name === "Timeout").length;
    const before = timers();
    const monitor = new HealthMonitor({ expectEvery: "1h" });
    expect(timers()).toBe(before);
    await monitor.close();
  });
});
