import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { startSchedules } from "./schedules.js";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

beforeEach(() => void vi.useFakeTimers({ now: new Date("2026-03-27T00:00:30Z") }));
afterEach(() => void vi.useRealTimers());

function start(...schedules) {
  const fired = [];
  const stop = startSchedules(schedules, (trigger) => fired.push({ ...trigger, at: new Date().toISOString() }));
  return { fired, stop, times: () => fired.map(({ at }) => at.slice(5, 19)) };
}

test("an interval first fires one interval after the start, until it is stopped", () => {
  const { fired, stop, times } = start({ interval: "90s", payload: { feed: "a" } });
  vi.advanceTimersByTime(4 * MINUTE);
  expect(times()).toEqual(["03-27T00:02:00", "03-27T00:03:30"]);
  expect(fired[0]).toMatchObject({ trigger_type: "interval", payload: { feed: "a" } });
  expect(fired[0].payload).not.toBe(fired[1].payload);
  stop();
  expect(vi.getTimerCount()).toBe(0);
});

test("an interval longer than a timer can wait fires on time", () => {
  const { times } = start({ interval: "30d" });
  vi.advanceTimersByTime(31 * DAY);
  expect(times()).toEqual(["04-26T00:00:30"]);
});

test("cron keeps to its time zone across a change to summer time", () => {
  const { fired, times } = start({ cron: "0 9 * * *", timezone: "Europe/Berlin" });
  vi.advanceTimersByTime(3 * DAY);
  expect(times()).toEqual(["03-27T08:00:00", "03-28T08:00:00", "03-29T07:00:00"]);
  expect(fired[0].trigger_type).toBe("cron");
});

test.each([
  ["spring", "2026-03-28T12:00:00Z"],
  ["autumn", "2026-10-24T12:00:00Z"],
])("a daily time in the hour that changes in %s fires once", (_season, now) => {
  vi.setSystemTime(new Date(now));
  const { fired } = start({ cron: "30 2 * * *", timezone: "Europe/Berlin" });
  vi.advanceTimersByTime(DAY);
  expect(fired).toHaveLength(1);
});

test.each([{ interval: "10m" }, { cron: "*/10 * * * *" }])("%j fires once for all that was slept through", (each) => {
  const { fired } = start(each);
  vi.setSystemTime(Date.now() + DAY);
  vi.advanceTimersByTime(2 * MINUTE);
  expect(fired).toHaveLength(1);
  vi.advanceTimersByTime(10 * MINUTE);
  expect(fired).toHaveLength(2);
});

test("a trigger can stop its own schedule", () => {
  const fire = vi.fn(() => stop());
  const stop = startSchedules([{ interval: 1 }], fire);
  vi.advanceTimersByTime(MINUTE);
  expect(fire).toHaveBeenCalledOnce();
});

test("a wrong schedule starts none of them", () => {
  expect(() => start({ interval: 1 }, { interval: "often" })).toThrow("is no duration");
  expect(vi.getTimerCount()).toBe(0);
});
