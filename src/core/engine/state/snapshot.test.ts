import { describe, expect, test } from "vitest";
import { FAKE_KEY } from "../../../../test/fake-secrets.js";
import { repeat, stuckRun, watched } from "../../../../test/watched.js";
import { defineDetector, HealthMonitor } from "../../../index.js";

const stored = (monitor: HealthMonitor) => JSON.parse(JSON.stringify(monitor.snapshot()));

test("a restored monitor has the anomalies, the pause, the scores and the name", () => {
  const { monitor } = watched({ agent: "orders", health: { onAnomaly: "pause" } });
  stuckRun(monitor);
  const restored = watched({}, stored(monitor)).monitor;
  expect(restored.healthStatus()).toMatchObject({ agent: "orders", state: "suspended", totalAnomalies: 1 });
  for (const view of ["healthStatus", "scorecard", "progress", "failureStats", "snapshot"]) {
    expect(restored[view]()).toEqual(monitor[view]());
  }
});

test("an open run goes on with its ladder, its open call and its pending action", () => {
  const options = { health: { onAnomaly: "pause" } };
  const { monitor } = watched(options);
  const before = monitor.startRun({ run: "r1" });
  repeat(before, 3);
  const { id } = before.toolCall("search", { q: "mugs" });
  const restored = watched(options, stored(monitor)).monitor;
  const run = restored.getRun("r1");
  expect(run.toolResult({ call: id, output: "none" }).action).toBe("nudge");
  expect(repeat(run, 1)).toEqual(["block"]);
  run.end();
  expect([restored.state, restored.getRun("r1")]).toEqual(["suspended", undefined]);
});

test("a snapshot shares nothing with a monitor, and survives a store that reorders keys", () => {
  const { monitor } = watched();
  const run = monitor.startRun({ run: "r1" });
  repeat(run, 2);
  const snapshot = monitor.snapshot();
  const copy = structuredClone(snapshot);
  repeat(run, 2);
  repeat(watched({}, snapshot).monitor.getRun("r1"), 2);
  expect(snapshot).toEqual(copy);
  const reverse = (_key, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  expect(repeat(watched({}, JSON.parse(JSON.stringify(snapshot, reverse))).monitor.getRun("r1"), 1)).toEqual([
    "allow, nudge",
  ]);
});

describe("restore refuses", () => {
  const whole = stored(new HealthMonitor({ agent: "orders" }));

  test.each([
    ["nothing", undefined, "no Telltale snapshot"],
    ["null", null, "no Telltale snapshot"],
    ["its JSON text", JSON.stringify(whole), "pass the object that snapshot() returned"],
    ["one without its state", { ...whole, state: undefined }, "damaged"],
    ["an edited one", JSON.parse(JSON.stringify(whole).replace('"hasRun":false', '"hasRun":true')), "damaged"],
    ["a renamed one", { ...whole, agent: "mail" }, "damaged"],
    ["a newer one", { ...whole, version: whole.version + 1 }, "Upgrade Telltale"],
    ["an older one", { ...whole, version: 0 }, "Start without it"],
  ])("%s", (_name, snapshot, message) => {
    expect(() => HealthMonitor.restore(snapshot)).toThrow(message);
  });

  test("another agent's", () => {
    expect(() => HealthMonitor.restore(whole, { agent: "mail" })).toThrow('of the agent "orders", not of "mail"');
  });
});

describe("a custom detector's state", () => {
  function keeping(value: unknown) {
    const seen = [];
    const on = { heartbeat: (_event, { state }) => seen.push(state) };
    const detector = defineDetector({ id: "keeper", severity: "low", summary: "", advice: "", state: () => value, on });
    const { monitor } = watched({ customDetectors: [detector] });
    monitor.startRun().heartbeat();
    watched({ customDetectors: [detector] }, stored(monitor)).monitor.record({ type: "heartbeat" });
    return seen[1];
  }

  test("comes back as it was", () => {
    const state = {
      map: new Map([[1, new Set(["a", undefined])]]),
      values: [Number.NaN, 1 / 0, 2n ** 70n, new Date(5), new Date(Number.NaN), undefined, null],
      lookalikes: { $map: [], $$set: 1, $date: "x" },
    };
    expect(keeping(state)).toEqual(state);
    expect(keeping(state)).not.toBe(state);
  });

  test("loses its secrets", () => {
    expect(keeping({ [FAKE_KEY]: new Set([FAKE_KEY]) })).toEqual({ "[masked]": new Set(["[masked]"]) });
  });

  test("must have no cycle", () => {
    const state = { self: {} };
    state.self = state;
    expect(() => keeping(state)).toThrow("plain data without cycles");
  });
});
