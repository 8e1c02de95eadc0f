import { describe, expect, test } from "vitest";
import { startReceiver } from "../../../../test/receivers.js";
import { times } from "../../../../test/scenario.js";
import { repeat, stuckRun, typesOf, watched } from "../../../../test/watched.js";

test("log logs the anomaly, and nothing more", () => {
  const { monitor, heard, log } = watched({ agent: "orders" });
  stuckRun(monitor);
  expect(log).toEqual([expect.stringMatching(/^telltale: orders: stuck \(medium\): Called `search/)]);
  expect([heard, monitor.state]).toEqual([["health.anomaly", "health.degraded"], "running"]);
});

describe("pause", () => {
  const PAUSE = { health: { onAnomaly: "pause" } };

  test.each(["ok", "error", "stopped", "cancelled"])("comes once, when the run ends as %s", (status) => {
    const { monitor, heard } = watched(PAUSE);
    const run = monitor.startRun();
    for (const q of ["mugs", "cups"]) repeat(run, 3, { args: { q } });
    monitor.startRun().end();
    expect(monitor.state).toBe("running");
    run.end({ status });
    expect(heard).toEqual(["health.anomaly", "health.degraded", "process.suspended"]);
    monitor.resume();
    run.end();
    expect(monitor.state).toBe("running");
  });

  test("follows another detector only through its own action", () => {
    const stateAfter = (options: object) => {
      const { monitor } = watched(options);
      monitor.startRun({ input: "Hello?" }).end({ reply: "" });
      expect(typesOf(monitor.anomalies)).toEqual(["no_reply"]);
      return monitor.state;
    };
    expect([PAUSE, { detectors: { no_reply: { action: "pause" } } }].map(stateAfter)).toEqual(["running", "suspended"]);
  });

  test("comes at once for a finding that the clock made", () => {
    const { monitor, pass, heard } = watched({ detectors: { stalled: { action: "pause" } } });
    monitor.startRun();
    pass(900);
    monitor.tick();
    expect(heard).toEqual(["health.anomaly", "process.suspended", "health.degraded"]);
  });

  test("comes again for a loop soon after a resume, though nothing is announced", () => {
    const { monitor, heard } = watched(PAUSE);
    stuckRun(monitor);
    monitor.resume();
    stuckRun(monitor);
    expect([monitor.state, heard.slice(-2)]).toEqual(["suspended", ["process.resumed", "process.suspended"]]);
  });

  test("does not come again for a run whose alarm was raised before the resume", () => {
    const { monitor } = watched(PAUSE);
    const slow = monitor.startRun();
    repeat(slow, 3);
    stuckRun(monitor);
    monitor.resume();
    slow.end();
    expect(monitor.state).toBe("running");
  });

  test("does not wait for a run that has stalled", () => {
    const { monitor, pass } = watched(PAUSE);
    repeat(monitor.startRun(), 3);
    pass(900);
    monitor.tick();
    expect(monitor.state).toBe("suspended");
  });

  test.each([
    ["does not wait for a run that still loops after five minutes", () => 0, "suspended"],
    ["waits for a run that has gone on with other work", (index) => index + 1, "running"],
  ])("%s", (_name, pageOf, state) => {
    const { monitor, pass } = watched({ ...PAUSE, guard: { mode: "observe" } });
    const run = monitor.startRun();
    repeat(run, 3, { args: { page: 0 } });
    times(30, (index) => {
      expect(monitor.state).toBe("running");
      pass(10);
      repeat(run, 1, { args: { page: pageOf(index) } });
    });
    expect(monitor.state).toBe(state);
  });

  test("makes no failures of the runs that it refuses", () => {
    const { monitor } = watched();
    monitor.pause();
    times(25, () => {
      const run = monitor.startRun();
      const call = run.toolCall("search", {});
      expect(call.verdict.action).toBe("stop");
      monitor.record({ type: "tool_result", run: run.id, ok: false, output: call.verdict.message });
      run.end({ status: "error", error: "Telltale stopped this run." });
    });
    monitor.resume();
    expect([monitor.anomalies, monitor.scorecard()]).toMatchObject([[], { status: "healthy", signals: { runs: 0 } }]);
  });

  test("does not excuse a run that the guard had stopped before", () => {
    const { monitor } = watched();
    const run = monitor.startRun();
    repeat(run, 7);
    monitor.pause();
    run.end();
    expect(monitor.scorecard().signals).toMatchObject({ runs: 1, crashRate: 1 });
  });

  test("is called off by a change of the config before the run ends", () => {
    const { monitor } = watched(PAUSE);
    const run = monitor.startRun();
    repeat(run, 3);
    monitor.configure({ detectors: { stuck: { action: "log" } } });
    run.end();
    expect(monitor.state).toBe("running");
  });

  test("from three empty replies to recovery", () => {
    const { monitor, heard } = watched(PAUSE);
    const answer = () => {
      monitor.startRun().end({ reply: "OK." });
      return monitor.state;
    };
    expect(times(3, answer)).toEqual(["running", "running", "suspended"]);
    monitor.configure({ health: { empty_max_chars: 0 } });
    expect(monitor.clearAnomalies()).toBe(1);
    monitor.resume();
    expect([answer(), monitor.anomalies]).toEqual(["running", []]);
    expect(heard).toEqual([
      "health.anomaly",
      "process.suspended",
      "health.degraded",
      "process.resumed",
      "health.recovered",
    ]);
  });
});

describe("escalate", () => {
  const escalating = (escalation?: object) => watched({ health: { onAnomaly: "escalate", escalation } });

  test("tells the webhook and the listeners at once, and suspends when the run ends", async () => {
    const { url, requests } = await startReceiver();
    const { monitor, heard } = escalating({ webhookUrl: url, eventType: "page.oncall" });
    monitor.on("page.oncall", ({ type }) => heard.push(`paged for ${type}`));
    const run = monitor.startRun();
    for (const q of ["mugs", "cups"]) repeat(run, 3, { args: { q } });
    expect(heard.splice(0)).toEqual(["health.anomaly", "health.escalated", "paged for stuck", "health.degraded"]);
    run.end();
    await monitor.close();
    const [anomaly] = monitor.anomalies;
    expect(heard).toEqual(["process.suspended"]);
    expect(requests).toMatchObject([
      {
        headers: { "webhook-id": expect.stringMatching(/^msg_/) },
        json: { type: "health.anomaly", timestamp: anomaly.time, data: anomaly },
      },
    ]);
  });

  test("suspends also when the webhook refuses, and says so", async () => {
    const { monitor, faults } = escalating({ webhookUrl: (await startReceiver(() => 404)).url });
    stuckRun(monitor);
    await monitor.close();
    expect([monitor.state, faults.splice(0)]).toEqual([
      "suspended",
      ["the escalation webhook failed: it answered 404"],
    ]);
  });

  test("without a target only logs, and warns of that at the start", () => {
    const { monitor, heard, log } = escalating();
    expect(log).toEqual([expect.stringContaining("escalate has no target")]);
    stuckRun(monitor);
    expect([heard, monitor.state]).toEqual([["health.anomaly", "health.degraded"], "running"]);
  });

  test("outranks a pause that the same run has earned", () => {
    const { monitor, heard } = watched({
      health: { onAnomaly: "pause", escalation: { eventType: "page" } },
      detectors: { no_reply: { action: "escalate" } },
    });
    const run = monitor.startRun({ input: "Hello?" });
    repeat(run, 3);
    run.end({ reply: "" });
    expect(heard.slice(3)).toEqual(["health.escalated", "process.suspended"]);
  });

  test("tells once of an incident, however many runs show it, and again after a resume", () => {
    const { monitor, heard } = escalating({ eventType: "page" });
    const escalations = () => heard.filter((type) => type === "health.escalated").length;
    const runs = times(20, () => monitor.startRun());
    for (const [index, run] of runs.entries()) repeat(run, 3, { args: { index } });
    for (const run of runs) run.end();
    expect(escalations()).toBe(1);
    monitor.resume();
    stuckRun(monitor);
    expect([escalations(), monitor.state]).toEqual([2, "suspended"]);
  });
});

describe("windows resize at once, and keep their newest entries", () => {
  const record = (monitor, outcomes: string) =>
    [...outcomes].map((outcome) => (outcome === "x" ? monitor.recordError() : monitor.recordSuccess())).at(-1);

  test("the error window shrinks", () => {
    const { monitor } = watched();
    expect(record(monitor, "........x.")).toBeNull();
    monitor.configure({ health: { errorWindow: 4 } });
    expect(record(monitor, "x").evidence).toMatchObject({ errorCount: 2, windowSize: 4 });
  });

  test("the error window grows, and is judged once it is full again", () => {
    const { monitor } = watched({ health: { errorWindow: 4 } });
    record(monitor, "...x");
    monitor.configure({ health: { errorWindow: 6 } });
    expect(record(monitor, "x")).toBeNull();
    expect(record(monitor, "x").evidence).toMatchObject({ errorCount: 3, windowSize: 6 });
  });

  test("the reply streak and the stuck streak follow their thresholds both ways", () => {
    const { monitor } = watched();
    const step = () => [monitor.recordResponse(""), monitor.recordToolCall("search", {})].map((each) => each?.count);
    times(2, step);
    monitor.configure({ health: { emptyThreshold: 9, stuckThreshold: 9 } });
    expect(step()).toEqual([undefined, undefined]);
    monitor.configure({ health: { emptyThreshold: 4, stuckThreshold: 4 } });
    expect(step()).toEqual([4, 4]);
  });

  test.each([
    [4, 6, "loop"],
    [20, 4, undefined],
  ])("a loop of three calls, in a window that goes from %d to %d", (from, to, expected) => {
    const { monitor } = watched({ health: { loopWindow: from } });
    for (const tool of "abc") monitor.recordToolCall(tool, {});
    monitor.configure({ health: { loopWindow: to } });
    for (const tool of "abc") monitor.recordToolCall(tool, {});
    expect(monitor.latestAnomaly?.type).toBe(expected);
  });

  test("the scorecard's window shrinks and grows", () => {
    const { monitor } = watched({ healthScorecard: { windowSize: 4 } });
    record(monitor, "xxx..x");
    monitor.configure({ healthScorecard: { windowSize: 2 } });
    expect(monitor.scorecard().signals).toMatchObject({ runs: 2, crashRate: 0.5 });
    record(monitor, "x");
    monitor.configure({ healthScorecard: { windowSize: 8 } });
    record(monitor, "...");
    expect(monitor.scorecard().signals).toMatchObject({ runs: 5, crashRate: 0.4 });
  });
});

test.each([{ status: "cancelled" }, { status: "error", willRetry: true }, { willRetry: true }])(
  "a run that ends with %j is in no window",
  (end) => {
    const { monitor } = watched({ health: { errorWindow: 2, emptyThreshold: 2 } });
    times(3, (id) => {
      const run = monitor.startRun();
      run.toolCall("read", { id }).fail("down");
      run.end({ reply: "", ...end });
    });
    expect([monitor.anomalies, monitor.scorecard().signals.runs, monitor.progress().toolErrorRate]).toEqual([[], 0, 0]);
  },
);
