import { expect, test } from "vitest";
import { scanEvents } from "../../../../test/report-of.js";
import { familyOf, forgetIdleFamilies } from "./families.js";
import { createRun, createRunsState } from "./run-state.js";

test("the oldest idle families are forgotten, but never that of an open run", () => {
  const state = createRunsState();
  for (const id of ["a", "b", "c", "d", "e"]) familyOf(state, createRun(id));
  state.open.set("child", { ...createRun("child"), root: "a" });
  forgetIdleFamilies(state, 2);
  expect([...state.families.keys()]).toEqual(["a", "d", "e"]);
});

test("a long run that has just ended still shares its budget with a late subagent, in a file of many agents", () => {
  const run = (agent: string, id: string, calls: number, parent?: string) => [
    { type: "run_start", agent, run: id, parent },
    ...Array.from({ length: calls }, (_, page) => ({
      type: "tool_call",
      agent,
      run: id,
      tool: "read",
      args: { page },
    })),
    { type: "run_end", agent, run: id },
  ];
  const long = run("busy", "long", 3);
  const events = [
    ...Array.from({ length: 99 }, (_, index) => run(`other-${index}`, `other-${index}`, 1)).flat(),
    ...long.slice(0, -1),
    // With these, the long run's own end is the one that makes room.
    ...Array.from({ length: 39 }, (_, index) => run("busy", `short-${index}`, 1)).flat(),
    ...long.slice(-1),
    ...run("busy", "child", 3, "long"),
  ];
  const { findings } = scanEvents({ "a.jsonl": events }, { config: { budget: { maxToolCallsPerRun: 5 } } });
  expect(findings).toMatchObject([{ type: "budget_exceeded", run: "child" }]);
});
