import { expect, test } from "vitest";
import { times } from "../../../../test/scenario.js";
import { repeat, stateOf, typesOf, watched } from "../../../../test/watched.js";

test("many open runs share one bound on their calls, and a loop in one of them is still found", () => {
  const { monitor } = watched({ logger: null });
  const runs = times(200, () => monitor.startRun());
  for (const run of runs) times(200, (page) => run.toolCall("read", { page }));
  const histories = [...stateOf(monitor).runs.open.values()].map(({ history }) => history);
  expect(histories.reduce((sum, { seen, open }) => sum + seen.size + open.length, 0)).toBeLessThan(64_100);
  expect(histories[0].open.at(-1).step).toBe(201);
  repeat(runs[0], 3);
  expect(typesOf(runs[0].classify())).toContain("stuck");
});
