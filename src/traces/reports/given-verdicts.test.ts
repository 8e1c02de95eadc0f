import { expect, test } from "vitest";
import { reportOf, scanEvents } from "../../../test/report-of.js";
import { call, start, times } from "../../../test/scenario.js";
import { describeStops, shownVerdict } from "./scan-entries.js";

const search = call("search", { q: "tea" }, "nothing");
const refused = (output: string) => [search[0], { type: "tool_result", blocked: true, output }];
const BLOCK = "Telltale blocked this call, and it was not run.";

test.each([
  [
    "states",
    [
      { ...search[0], verdict: "block" },
      { type: "tool_result", blocked: true },
    ],
  ],
  ["quotes", refused(`PreToolUse hook: ${BLOCK}`)],
])("a block that a trace %s was given, whatever else the rules call for", (_how, blocked) => {
  const report = reportOf([start(), times(3, () => search), blocked, times(6, () => search)]);
  expect(report).toContain("The guard blocked a call at step 8.");
  expect(report).not.toContain("would have");
});

test("a person's refusal, or a file that holds the guard's words, is no verdict", () => {
  const report = reportOf([start(), call("read", { path: "log" }, BLOCK), times(4, () => search), refused("No.")]);
  expect(report).toContain("The guard would have nudged");
});

test("a scan counts the stops that were given apart from those that would have been", () => {
  const stopped = [start(), search, { type: "run_end", status: "stopped", error: "Telltale stopped this run. Why." }];
  const { runs } = scanEvents({ "a.jsonl": stopped, "b.jsonl": [start(), times(9, () => search)] });
  expect(describeStops(runs.map(shownVerdict))).toBe("stopped 1 run and would have stopped 1 run");
});
