import { expect, test, vi } from "vitest";
import { repeat, stuckRun, watched } from "../../../test/watched.js";

function fail(): never {
  throw new Error("broken");
}

test("a listener that throws or rejects harms neither the agent, the next listener nor the action", async () => {
  const { monitor, faults } = watched({ health: { onAnomaly: "pause" } });
  const next = vi.fn();
  for (const listener of [fail, async () => fail(), next]) monitor.on("health.anomaly", listener);
  monitor.on("fault", fail);
  stuckRun(monitor);
  await vi.waitFor(() => expect(faults).toHaveLength(2));
  expect(faults.splice(0)).toEqual(Array(2).fill("a listener to health.anomaly failed: broken"));
  expect([next.mock.calls.length, monitor.state]).toEqual([1, "suspended"]);
});

test("a logger that throws harms nothing", () => {
  const { monitor, heard } = watched({ logger: { warn: fail, error: fail } });
  stuckRun(monitor);
  expect(heard).toEqual(["health.anomaly", "health.degraded"]);
});

test("a listener can be taken off", () => {
  const { monitor } = watched();
  const listener = vi.fn();
  const off = monitor.on("health.anomaly", listener);
  stuckRun(monitor);
  off();
  stuckRun(monitor, "cups");
  expect(listener).toHaveBeenCalledOnce();
});

test("a listener may call the monitor", () => {
  const { monitor } = watched();
  monitor.on("health.anomaly", () => monitor.pause());
  expect(repeat(monitor.startRun(), 4).slice(2)).toEqual(["allow, nudge", "stop"]);
});

test("a listener that answers each fault with another is not called for its own", () => {
  const { monitor, faults, log } = watched();
  monitor.on("fault", () => monitor.record({ type: "decision" }));
  monitor.record({ type: "tool_call" });
  expect([faults.splice(0).length, log.length]).toEqual([1, 2]);
});

test("a misspelt event name earns a warning, and one's own does not", () => {
  const { monitor, log } = watched();
  for (const type of ["health.anomoly", "page.oncall"]) monitor.on(type, () => {});
  expect(log).toEqual([expect.stringContaining('did you mean "health.anomaly"?')]);
});

test("a log line holds no control character", () => {
  const { monitor, log } = watched({ agent: "a\nb\u001b[2J" });
  monitor.pause("c\u0007");
  expect(log).toEqual(["telltale: a\\u000ab\\u001b[2J: paused (c\\u0007)"]);
});
