import { expect, test } from "vitest";
import { detectorTable, end, play, start, tick, times, wait } from "../../../test/scenario.js";

const config = { expectEvery: "30m" };
const ran = [start(), end()];
const after = (seconds) => [wait(seconds), tick()];

detectorTable("missed_run", {
  fires: [
    {
      name: "a second overdue",
      config,
      script: [ran, after(1801)],
      findings: [
        {
          severity: "high",
          evidence: { expectEverySeconds: 1800, silentSeconds: 1801, lastActiveAt: "2026-03-02T09:00:00.200Z" },
        },
      ],
    },
    {
      name: "on an agent that never ran",
      config,
      script: after(1801),
      findings: [{ description: expect.stringContaining("has never run") }],
    },
    {
      name: "once for one absence, counting the runs missed",
      config,
      script: [ran, after(1801), after(3600)],
      findings: [{ count: 3 }],
    },
    { name: "again for a second absence", config, script: times(2, () => [ran, after(1801)]), findings: [{}, {}] },
    {
      name: "on the agent's own schedule",
      config: { agents: { worker: { expectEvery: 60 } } },
      script: [ran, after(61)],
    },
  ],
  quiet: [
    { name: "exactly on time", config, script: [ran, after(1800)] },
    { name: "on runs that keep the schedule", config, script: times(5, () => [ran, after(1700)]) },
    {
      name: "after a failed run that was on time",
      config,
      script: [ran, wait(1700), start(), end({ status: "error" }), after(1700)],
    },
    { name: "while heartbeats come", config, script: times(5, () => [{ type: "heartbeat" }, after(1700)]) },
    { name: "without a tick", config, script: [ran, wait(9000), ran] },
    { name: "without a schedule", script: [ran, after(900_000)] },
    {
      name: "on another agent's schedule",
      config: { agents: { other: { expectEvery: 60 } } },
      script: [ran, after(9000)],
    },
  ],
});

test("a paused agent is not missed, and has a full period after it resumes", () => {
  const { engine, now } = play(ran, { config });
  const foundAt = (seconds) =>
    engine.apply({ command: "tick", time: now + seconds * 1000 }).created.map(({ type }) => type);
  engine.apply({ command: "pause", time: now, reason: "maintenance" });
  expect(foundAt(9000)).toEqual([]);
  engine.apply({ command: "resume", time: now + 9_000_000 });
  expect(foundAt(10_800)).toEqual([]);
  expect(foundAt(10_801)).toEqual(["missed_run"]);
});
