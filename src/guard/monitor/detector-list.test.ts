import { describe, expect, test } from "vitest";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
import { times } from "../../../test/scenario.js";
import { recover, repeat, stuckRun, typesOf, watched } from "../../../test/watched.js";
import { defineDetector, HealthMonitor } from "../../index.js";

const mine = (fields: object) => defineDetector({ id: "mine", severity: "high", summary: "", advice: "", ...fields });
const withMine = (fields: object, options = {}) => watched({ customDetectors: [mine(fields)], ...options });

describe("a custom detector", () => {
  const deploys = {
    options: { maxDeploys: { default: 1, min: 1, description: "" } },
    state: () => ({ count: 0 }),
    on: {
      anyEvent({ type, target }, { state, options, report }) {
        if (type !== "deploy" || ++state.count <= options.maxDeploys) return;
        report({ description: `Deployed to ${target} again.`, evidence: { target, password: 1234 } });
      },
    },
  };
  const deploy = (monitor, target = "eu") => monitor.record({ type: "deploy", target }).findings;

  test("sees events of a user's own type, and has its findings masked", () => {
    const { monitor } = withMine(deploys);
    expect(times(2, () => deploy(monitor, FAKE_KEY)).flat()).toMatchObject([
      { type: "mine", step: 2, description: "Deployed to [masked] again.", evidence: { password: "[masked]" } },
    ]);
  });

  test("may be named constructor, and the others can still be configured", () => {
    const { monitor } = withMine({ ...deploys, id: "constructor" });
    monitor.configure({ detectors: { stuck: { enabled: false } } });
    monitor.configure({ detectors: { constructor: { severity: "low" } } });
    expect(times(2, () => deploy(monitor)).flat()).toMatchObject([{ type: "constructor", severity: "low" }]);
  });

  test("takes its options, severity and action from the config, also live", () => {
    const { monitor } = withMine(deploys, {
      detectors: { mine: { max_deploys: 5, severity: "medium", action: "pause" } },
    });
    expect(times(3, () => deploy(monitor)).flat()).toEqual([]);
    expect(() => monitor.configure({ detectors: { mine: { maxDeploys: 0 } } })).toThrow("of at least 1, not 0");
    monitor.configure({ detectors: { mine: { maxDeploys: 3 } } });
    expect(deploy(monitor)).toMatchObject([{ severity: "medium" }]);
    monitor.record({ type: "run_end" });
    expect(monitor.state).toBe("suspended");
  });

  test.each([
    ["run", [1, 2, 1, 1]],
    ["toolHistory", [1, 1, 1, 1]],
    ["family", [1, 2, 3, 1]],
    ["session", [1, 2, 1, 3]],
  ])("shares its state within a %s", (stateScope, expected) => {
    const counts = [];
    const on = { heartbeat: (_event, { state }) => counts.push(++state.count) };
    const { monitor } = withMine({ stateScope, state: () => ({ count: 0 }), on });
    const run = monitor.startRun({ session: "s" });
    run.heartbeat();
    run.userMessage("Go on");
    for (const each of [run, run.startChild(), monitor.startRun({ session: "s" })]) each.heartbeat();
    expect(counts).toEqual(expected);
  });

  test("can span runs, and keep its anomaly open", () => {
    const acrossRuns = {
      state: () => ({ tokens: 0 }),
      on: {
        runEnded({ tokens }, { state, report }) {
          if (tokens > 2 * state.tokens && state.tokens > 0) report({ description: "Tokens doubled." });
          state.tokens = tokens;
        },
      },
      stillHolds: ({ state }) => state.tokens > 10,
    };
    const { monitor } = withMine({ acrossRuns });
    const healthy = [10, 30, 30, 10].map((inputTokens) => {
      const run = monitor.startRun();
      run.modelResponse({ inputTokens });
      run.end();
      return monitor.healthStatus().healthy;
    });
    expect(healthy).toEqual([true, false, false, true]);
  });

  test.each(["tool_call", "callStarted", "callFinished"])("climbs the guard's ladder with a nudge from %s", (hook) => {
    const on = { [hook]: (_input, { report }) => report({ description: "No.", nudge: "Do not search." }) };
    const { monitor } = withMine({ on }, { detectors: { stuck: { enabled: false }, no_progress: { enabled: false } } });
    const run = monitor.startRun();
    expect(repeat(run, 5)).toEqual([...Array(4).fill("allow, nudge"), "block"]);
    expect(run.takeNudge()).toBe("Telltale: Do not search.");
  });

  test("can stop a call before it runs", () => {
    const { monitor } = withMine({
      on: { tool_call: (_event, { report }) => report({ description: "No.", stop: true }) },
    });
    expect(monitor.startRun().toolCall("drop", {}).verdict).toEqual({
      action: "stop",
      message: "Telltale stopped this run. No.",
    });
  });
});

describe("a fault in a custom detector is contained", () => {
  const fail = () => {
    throw new Error("broken");
  };

  test.each([
    ["a hook", { on: { callFinished: fail } }],
    ["its state", { state: fail, on: { run_end() {} } }],
    ["its report", { on: { run_end: (_event, { report }) => report({}) } }],
    ["a hook across runs", { acrossRuns: { on: { runEnded: fail } } }],
    [
      "stillHolds",
      { acrossRuns: { on: { callStarted: (_signal, { report }) => report({ description: "" }) }, stillHolds: fail } },
    ],
  ])("in %s", (_name, fields) => {
    const watch = withMine(fields);
    const { monitor, faults, log } = watch;
    expect(typesOf(stuckRun(monitor).classify())).toContain("stuck");
    recover(watch);
    expect(monitor.healthStatus().healthy).toBe(true);
    expect(faults.splice(0)[0]).toMatch(/^the detector mine failed: /);
    expect(log.filter((line) => line.includes("mine failed"))).toHaveLength(1);
  });

  test("in lacks", () => {
    const { monitor } = withMine({ on: {}, lacks: fail });
    expect(stuckRun(monitor).report()).toContain("the detector failed: broken");
  });
});

test.each([
  [{ id: "My Rule", on: {} }, "needs an id in snake_case"],
  [{ id: "stuck", on: {} }, "already taken"],
  [{ severity: "critical", on: {} }, "needs a severity"],
  [{}, "listens to nothing"],
  [{ on: { toolCall() {} } }, 'the nearest is "tool_call"'],
  [{ acrossRuns: { on: { run_end() {} } } }, 'the nearest is "runEnded"'],
  [{ on: { async tool_call() {} } }, 'not async for "tool_call"'],
  [{ on: {}, options: { action: { default: "" } } }, "every detector has already"],
  [{ on: {}, options: { valueOf: { default: 1 } } }, "every detector has already"],
  [{ on: {}, options: { limit: 5 } }, '"limit" without a default'],
  [{ on: {}, state: { count: 0 } }, 'needs a function for "state"'],
])("a mistake in a custom detector is an error at the start: %j", (fields, message) => {
  expect(() => new HealthMonitor({ customDetectors: [mine(fields)] })).toThrow(message);
});

test("a detector that spans runs may call the monitor, and keep its view of the agent", () => {
  const views = [];
  const { monitor, pass } = withMine({
    acrossRuns: {
      on: {
        callStarted(_signal, context) {
          views.push(context.agent);
          monitor.tick();
          context.report({ description: `Seen in ${context.run}.`, episode: views.length });
        },
      },
    },
  });
  const call = () => monitor.record({ type: "tool_call", run: "r", tool: "search" }).findings;
  expect(call()).toMatchObject([{ description: "Seen in r." }]);
  pass(5);
  call();
  expect(views[1].lastActiveAt - views[0].lastActiveAt).toBe(5000);
});

test("a detector that spans runs may record into another run, and still reports on its own", () => {
  const callStarted = (_signal, context) => {
    if (context.run === "outer") monitor.record({ type: "tool_call", run: "inner", tool: "log" });
    context.report({ description: `Seen in ${context.run}.` });
  };
  const { monitor } = withMine({ acrossRuns: { on: { callStarted } } });
  const { findings } = monitor.record({ type: "tool_call", run: "outer", tool: "search" });
  expect(findings).toMatchObject([{ run: "outer", description: "Seen in outer." }]);
  expect(monitor.getRun("inner").classify()).toMatchObject([{ description: "Seen in inner." }]);
});
