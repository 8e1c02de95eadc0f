import { describe, expect, test } from "vitest";
import { finding, notice, scorecard, settingsWith } from "../../../test/notices.js";
import { planDeliveries } from "./plan.js";

const url = "https://hooks.example.com/T0/hunter2?key=hunter2";
const MINUTE = 60_000;

/** Plans notices in turn, with a memory that goes through JSON as a stored one does. */
function planner(config) {
  const settings = settingsWith(config);
  let memory = {};
  return (type, change = {}) => {
    memory = JSON.parse(JSON.stringify(memory));
    return planDeliveries(notice(type, change), settings, memory);
  };
}

const told = ({ deliveries }) => deliveries.filter((each) => each.status === "pending").map((each) => each.destination);

test("with no destination, the reason says so", () => {
  expect(planner({})("health.anomaly")).toEqual({
    deliveries: [],
    suppressed: expect.stringMatching(/no destination/),
  });
});

test("names are unique and show no more of a URL than its host", () => {
  const plan = planner({
    notifications: [{ url }, { url: `${url}2` }, { type: "slack", url }, { name: "ops", url }],
    healthScorecard: { alerts: { webhooks: [{ url }] } },
  })("health.critical");
  expect(told(plan)).toEqual([
    "webhook hooks.example.com",
    "webhook hooks.example.com (2)",
    "slack hooks.example.com",
    "ops",
    "alerts hooks.example.com",
  ]);
  expect(JSON.stringify(plan)).not.toContain("hunter2");
});

test("ids are stable, differ by notice and destination, and have no dots", () => {
  const plan = planner({ notifications: [{ url }, { url }] });
  const ids = (id) => plan("health.anomaly", { id }).deliveries.map((each) => each.id);
  expect(ids("a.1")).toEqual(ids("a.1"));
  expect(new Set([...ids("a.1"), ...ids("a.2")]).size).toBe(4);
  expect(ids("a.1").join()).not.toContain(".");
});

test.each([
  [{ events: ["process.*"] }, "health.anomaly", {}, /not among the destination's events \(process\.\*\)/],
  [{ events: [] }, "health.anomaly", {}, /events \(none\)/],
  [{ agents: ["order"] }, "health.anomaly", {}, /not among the destination's agents \(order\)/],
  [{ agents: ["o.*"] }, "health.anomaly", {}, /agents/],
  [{ agents: ["*a*a*a*a*a*a*b"] }, "health.anomaly", { agent: "a".repeat(500) }, /agents/],
  [{ minSeverity: "high" }, "health.anomaly", { data: finding({ severity: "medium" }) }, /medium, is below/],
  [{ minSeverity: "high" }, "health.recovered", {}, /was not told of the trouble/],
  [{}, "health.escalated", {}, /only to destinations that list it/],
  [{}, "health.healthy", {}, /only to destinations that list it/],
  [{ type: "alertmanager" }, "process.suspended", {}, /only anomalies and scorecard alerts/],
  [{ type: "alertmanager", events: ["health.anomaly"] }, "health.healthy", {}, /not among/],
])("%j is spared %s, with a reason", (filter, type, change, reason) => {
  const plan = planner({ notifications: [{ url, ...filter }] })(type, change);
  expect(plan.deliveries).toMatchObject([{ status: "suppressed", reason: expect.stringMatching(reason) }]);
  expect(plan.suppressed).toMatch(reason);
});

test.each([
  [{}, "process.suspended"],
  [{ events: ["health.*"] }, "health.escalated"],
  [{ events: ["health.healthy"] }, "health.healthy"],
  [{ agents: ["billing", "o?d*s"] }, "health.anomaly"],
  [{ minSeverity: "high" }, "health.anomaly"],
  [{ minSeverity: "high" }, "health.degraded"],
  [{ type: "alertmanager", events: ["health.anomaly"] }, "health.recovered"],
  [{ type: "alertmanager", events: ["health.critical"] }, "health.degraded"],
  [{ type: "alertmanager" }, "health.healthy"],
])("%j is told of %s", (filter, type) => {
  const plan = planner({ notifications: [{ name: "it", url, ...filter }] })(type);
  expect([told(plan), plan.suppressed]).toEqual([["it"], undefined]);
});

test("a destination for high anomalies hears of the recovery from one, once", () => {
  const plan = planner({ notifications: [{ name: "it", url, minSeverity: "high" }] });
  const types = ["health.anomaly", "health.recovered", "health.recovered"];
  expect(types.map((type) => told(plan(type)))).toEqual([["it"], ["it"], []]);
});

test("the escalation target gets one webhook, and nobody else a second message", () => {
  const plan = planner({ notifications: [{ name: "team", url }], health: { escalation: { webhookUrl: url } } });
  const types = ["health.anomaly", "health.escalated", "process.suspended"];
  expect(types.map((type) => told(plan(type)))).toEqual([["team"], ["escalation of orders"], ["team"]]);
});

describe("scorecard alerts", () => {
  const passed = (alerts, steps, entry = {}) => {
    const plan = planner({ notifications: [{ url, ...entry }], healthScorecard: { alerts } });
    return steps.map(([status, minute]) => !plan(`health.${status}`, { createdAt: minute * MINUTE }).suppressed);
  };

  test("the cooldown holds back a flapping status until it is over, and what it holds does not prolong it", () => {
    const steps = [
      ["degraded", 0],
      ["healthy", 1],
      ["degraded", 14.9],
      ["healthy", 14.95],
      ["degraded", 15],
    ];
    expect(passed({}, steps)).toEqual([true, false, false, false, true]);
  });

  test("a turn for the worse is never held back, and one for the better is", () => {
    expect(
      passed({}, [
        ["degraded", 0],
        ["critical", 1],
        ["degraded", 2],
      ]),
    ).toEqual([true, true, false]);
  });

  test("whoever was told that all is well again hears of the next alert", () => {
    const steps = [
      ["healthy", 0],
      ["degraded", 1],
      ["healthy", 2],
      ["degraded", 3],
    ];
    expect(passed({}, steps, { events: ["health.*"] })).toEqual([false, true, true, true]);
  });

  test("neither a cooldown of 0 nor Alertmanager holds anything back", () => {
    const steps = [
      ["critical", 1],
      ["degraded", 1],
      ["degraded", 0.5],
    ];
    expect(passed({ cooldownMinutes: 0 }, steps)).toEqual([true, true, true]);
    expect(passed({}, steps, { type: "alertmanager" })).toEqual([true, true, true]);
  });

  test("the cooldown's reason names the setting and its end", () => {
    const plan = planner({ notifications: [{ name: "__proto__", url }] });
    plan("health.degraded");
    expect(plan("health.degraded").suppressed).toMatch(/cooldownMinutes .* until 1970-01-01T00:15:00/);
  });

  test("the shorthand takes the statuses in on, and no anomaly", () => {
    const plan = planner({ healthScorecard: { alerts: { webhooks: [{ url, on: ["critical"] }] } } });
    const types = ["health.degraded", "health.anomaly", "health.critical"];
    expect(types.map((type) => told(plan(type)).length)).toEqual([0, 0, 1]);
  });

  test("thresholds let an alert out only when a listed score is below its value", () => {
    const thresholds = { reliability: 0.7, memoryHygiene: 0.5 };
    const plan = planner({ notifications: [{ url }], healthScorecard: { alerts: { thresholds } } });
    const at = (reliability) => plan("health.degraded", { data: scorecard("degraded", { reliability }) }).suppressed;
    expect(at(0.7)).toMatch(/reliability is 0.7, not below 0.7/);
    expect(at(0.69)).toBeUndefined();
  });

  test("switched off, they go nowhere, and anomalies still do", () => {
    const plan = planner({ notifications: [{ url }], healthScorecard: { alerts: { enabled: false } } });
    expect(plan("health.critical").suppressed).toBe("healthScorecard.alerts.enabled is false");
    expect(plan("health.anomaly").suppressed).toBeUndefined();
  });
});
