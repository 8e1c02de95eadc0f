import { expect, test } from "vitest";
import { times } from "../../../test/scenario.js";
import { watched } from "../../../test/watched.js";

/** Each takes a fortieth of what all open runs may keep. */
const PAGE = "page ".repeat(160_000);

test("past the bound the idlest run loses its steps so far, says so, and keeps later ones", () => {
  const { monitor, pass } = watched({ logger: null });
  const [idle, busy] = [monitor.startRun(), monitor.startRun()];
  for (const run of [idle, busy]) run.decision("look in the cellar");
  times(50, () => [pass(1), busy.heartbeat(), monitor.startRun({ input: PAGE })]);
  idle.decision("look in the attic");
  expect(busy.report()).toContain("look in the cellar");
  expect(idle.report()).not.toContain("look in the cellar");
  expect(idle.report()).toMatch(/\| 1–2 \| {2}\| Left out \|[\s\S]*look in the attic/);
});

test("past the bound the oldest subagents that have ended are left out, and counted", () => {
  const { monitor, pass } = watched({ logger: null });
  const parent = monitor.startRun();
  const children = times(50, () => {
    pass(1);
    const child = parent.startChild({ input: PAGE });
    child.end();
    return child;
  });
  const { children: kept, omittedRuns } = parent.log;
  expect(kept.map(({ run }) => run.id)).toEqual(children.slice(omittedRuns).map(({ id }) => id));
  expect(omittedRuns).toBeGreaterThan(0);
  expect(kept.length).toBeGreaterThan(30);
});
