import { expect, test } from "vitest";
import { familyOf, forgetIdleFamilies } from "./families.js";
import { createRun, createRunsState } from "./run-state.js";

test("the oldest idle families are forgotten, but never that of an open run", () => {
  const state = createRunsState();
  for (const id of ["a", "b", "c", "d", "e"]) familyOf(state, createRun(id));
  state.open.set("child", { ...createRun("child"), root: "a" });
  forgetIdleFamilies(state, 2);
  expect([...state.families.keys()]).toEqual(["a", "d", "e"]);
});
