import { describe, expect, test } from "vitest";
import { batch, call, play, times } from "../../../../test/scenario.js";
import { repeat, typesOf, watched } from "../../../../test/watched.js";
import { loadState } from "../state/saved-state.js";

const FINE = "allow, allow";
const NUDGED = "allow, nudge";
const newRun = (options = {}) => watched(options).monitor.startRun();

describe("the ladder", () => {
  test("nudges on the third result, blocks the fifth call, and stops on the third block", () => {
    expect(repeat(newRun(), 8)).toEqual([FINE, FINE, NUDGED, NUDGED, "block", "block", "stop", "stop"]);
  });

  test("nudges a failing call sooner, with the call, the count, the error and what to try", () => {
    const run = newRun();
    const failing = { output: "Error: no such shop" };
    expect(repeat(run, 2, failing)).toEqual([FINE, NUDGED]);
    expect(run.takeNudge()).toMatch(/search \{"q":"mugs"\}.* 2 times.*no such shop.*different approach/s);
    expect(run.takeNudge()).toBeUndefined();
    expect(repeat(run, 3, failing)).toEqual([NUDGED, NUDGED, "block"]);
    expect(run.verdict.message).toMatch(/not run.*search.*5 times/);
  });

  test("blocks only the call that it nudged about", () => {
    const run = newRun();
    repeat(run, 5);
    expect(run.toolCall("search", { q: "cups" }).verdict).toEqual({ action: "allow" });
  });

  test.each([
    ["a success with a new result resets", (run) => run.toolCall("read", { id: 1 }).result("news"), "allow"],
    ["a person's message resets", (run) => run.userMessage("Try again"), "allow"],
    ["a failure does not reset", (run) => run.toolCall("read", { id: 1 }).fail("down"), "block"],
    ["thinking does not reset", (run) => run.toolCall("think", { thought: "hm" }).result("ok"), "block"],
    ["compaction does not reset", (run) => run.compaction(), "block"],
  ])("%s it", (_name, between, expected) => {
    const run = newRun();
    repeat(run, 5);
    between(run);
    expect(run.toolCall("search", { q: "mugs" }).verdict.action).toBe(expected);
  });

  test("has steps that can be set", () => {
    const run = newRun({ guard: { nudgesBeforeBlock: 1, blocksBeforeStop: 2 } });
    expect(repeat(run, 5)).toEqual([FINE, FINE, NUDGED, "block", "stop"]);
  });

  test("leaves alone what is exempt, switched off or only low", () => {
    for (const options of [
      { tools: { "sea*": { exempt: true } } },
      { health: { enabled: false } },
      { detectors: { stuck: { severity: "low" }, no_progress: { enabled: false } } },
    ]) {
      expect(repeat(newRun(options), 8)).toEqual(Array(8).fill(FINE));
    }
  });

  test("lets a nudged call through once the agent has waited", () => {
    const { monitor, pass } = watched();
    const run = monitor.startRun();
    repeat(run, 4);
    pass(30);
    expect(repeat(run, 1)).toEqual([FINE]);
  });

  test("takes a batch as one attempt", () => {
    const same = () => call("search", { q: "mugs" });
    const { verdicts } = play(times(7, (index) => batch(`b${index}`, same(), same(), same())));
    const onCalls = times(7, (index) => verdicts.slice(index * 6, index * 6 + 3).join());
    expect(onCalls).toEqual([
      ...Array(4).fill("allow,allow,allow"),
      ...Array(2).fill("block,block,block"),
      "stop,stop,stop",
    ]);
  });

  test("lets the recorded results stand in a replay", () => {
    const { verdicts, engine } = play([times(4, () => call("get_row", {}, "none")), call("get_row", {}, "a row")]);
    expect(verdicts.slice(-2)).toEqual(["block", "allow"]);
    expect([...loadState(engine.save(), engine.rules).runs.open.values()][0].ladder.blocks).toBe(0);
  });
});

describe("a stop", () => {
  test("is final, and the run counts as failed whatever it claims", () => {
    const { monitor } = watched();
    const run = monitor.startRun();
    repeat(run, 7);
    expect(run.userMessage("Go on").action).toBe("stop");
    run.end({ status: "ok", reply: "All done, as you asked", willRetry: true });
    expect(monitor.scorecard().signals).toMatchObject({ runs: 1, crashRate: 1 });
    expect(run.toolCall("other", {}).verdict.action).toBe("stop");
    expect(monitor.startRun().verdict.action).toBe("allow");
  });

  test("leaves blocked calls out of the tool error rate", () => {
    const { monitor } = watched();
    repeat(monitor.startRun(), 7, { output: "Error: no" });
    monitor.record({ type: "tool_call", run: "other", tool: "read", args: {} });
    monitor.record({ type: "tool_result", run: "other", output: "fine" });
    expect(monitor.progress().toolErrorRate).toBe(4 / 5);
  });
});

describe("modes", () => {
  test("observe allows all, and still finds", () => {
    const run = newRun({ guard: { mode: "observe" }, budget: { maxToolCallsPerRun: 5 } });
    expect(repeat(run, 9)).toEqual(Array(9).fill(FINE));
    expect(typesOf(run.classify())).toEqual(["stuck", "budget_exceeded"]);
  });

  test("nudge never blocks or stops", () => {
    expect(repeat(newRun({ guard: { mode: "nudge" } }), 9)).toEqual([FINE, FINE, ...Array(7).fill(NUDGED)]);
  });

  test("nudge tells the model of a budget that a call has spent", () => {
    const run = newRun({ guard: { mode: "nudge" }, budget: { maxToolCallsPerRun: 1 } });
    expect(repeat(run, 2)).toEqual([FINE, NUDGED]);
    expect(run.takeNudge()).toMatch(/over the budget.*Finish now/);
  });

  test("what was only observed does not count toward a stop later", () => {
    const { monitor } = watched({ guard: { mode: "nudge" }, budget: { maxToolCallsPerRun: 5 } });
    const run = monitor.startRun();
    repeat(run, 9);
    monitor.configure({ guard: { mode: "enforce" }, budget: null });
    expect(repeat(run, 3)).toEqual(["block", "block", "stop"]);
  });
});

describe("budgets", () => {
  test("stop the call that exceeds them, and not the one that reaches them", () => {
    expect(repeat(newRun({ budget: { maxToolCallsPerRun: 2 } }), 3)).toEqual([FINE, FINE, "stop"]);
  });

  test("are shared by a run and all runs below it", () => {
    const { monitor } = watched({ budget: { maxTokensPerRun: 100 } });
    const [root, stranger] = [monitor.startRun(), monitor.startRun()];
    const [child, sibling] = [root.startChild(), root.startChild()];
    expect(root.modelResponse({ inputTokens: 60 }).action).toBe("allow");
    expect(child.startChild().modelResponse({ outputTokens: 41 }).action).toBe("stop");
    expect([sibling, stranger].map((run) => run.heartbeat().action)).toEqual(["stop", "allow"]);
    root.end({ reply: "Everything went well" });
    expect(monitor.scorecard().signals.crashRate).toBe(1);
  });

  test("of a day stop every run until midnight UTC", () => {
    const { monitor, pass } = watched({ budget: { maxCostPerDay: 1 } });
    expect(monitor.startRun().modelResponse({ costUsd: 1.01 }).action).toBe("stop");
    pass(15 * 3600 - 1);
    expect(monitor.startRun().verdict.action).toBe("stop");
    pass(1);
    expect(monitor.startRun().verdict.action).toBe("allow");
  });
});

describe("a pause", () => {
  test("stops every run that goes on, until it is resumed", () => {
    const { monitor, heard } = watched();
    const [busy, idle, over] = times(3, () => monitor.startRun());
    over.end();
    monitor.pause("maintenance");
    monitor.pause("again");
    expect(busy.toolCall("a", {}).verdict).toEqual({ action: "stop", message: expect.stringContaining("maintenance") });
    expect([over.toolCall("a", {}).verdict.action, monitor.startRun().verdict.action]).toEqual(["stop", "stop"]);
    monitor.resume();
    monitor.resume();
    expect([busy, idle].map((run) => run.heartbeat().action)).toEqual(["stop", "allow"]);
    expect(heard).toEqual(["process.suspended", "process.resumed"]);
  });
});

test("the cooldown never affects the guard", () => {
  const { monitor } = watched();
  expect(repeat(monitor.startRun(), 7)).toEqual(repeat(monitor.startRun(), 7));
  expect(monitor.anomalies).toHaveLength(1);
});
