import { expect, test } from "vitest";
import { call, end, start, times } from "../scenario.js";
import { folderWith, telltale } from "./telltale.js";

const runs = (work: (run: string) => object[]) =>
  times(20, (index) =>
    [start(), work(`r${index}`), end()].flat(9).map((event) => ({ agent: "bot", run: `r${index}`, ...event })),
  );
const good = runs(() => call("search", { q: "mug" }, "3 mugs"));
const labels = (outcome: string) => `run,outcome\n${times(20, (index) => `r${index},${outcome}`).join("\n")}`;
const files = {
  "good.jsonl": good,
  "same.jsonl": good,
  "bad.jsonl": runs((parent) =>
    [start({ parent }), call("pay", {}, "Error: declined", { ok: false }), end()]
      .flat()
      .map((event) => ({ ...event, run: `${parent}-child` })),
  ),
  "scored/runs.jsonl": good,
  "scored/feedback.jsonl": times(20, (index) => ({ type: "feedback", run: `r${index}`, score: 1 })),
  "empty.jsonl": "",
  "torn.jsonl": '{"type":"run_start","run":"r"}\n{"type":"tool_call"}\n',
  "won.csv": labels("success"),
  "lost.csv": labels("failure"),
};
const compare = (line: string) => telltale(["compare", ...line.split(" ")], { cwd: folderWith(files) });

test("it exits with 1 for the worse, counts subagents with their run, and names the tool", () => {
  const { status, stdout } = compare("good.jsonl bad.jsonl");
  expect(status).toBe(1);
  expect(stdout).toMatch(/^Worse\nDecided by failed calls a run: 0, now 1\./);
  expect(stdout).toMatch(
    /cost a run +unknown +unknown\n.*^ +pay +0 +1 +\+1$.*20 runs before, 20 after.*Without outcomes/ms,
  );
});

test("labels and feedback bring outcomes", () => {
  const { status, stdout } = compare("good.jsonl scored --labels won.csv --labels lost.csv --format json");
  const { decidedBy, measures } = JSON.parse(stdout);
  expect([status, decidedBy]).toEqual([1, ["succeeded"]]);
  expect(measures[1]).toMatchObject({ id: "score", before: null, after: 1 });
});

test.each([
  ["good.jsonl empty.jsonl", "the file is empty"],
  ["torn.jsonl good.jsonl", '"tool" is missing'],
  ["good.jsonl scored/feedback.jsonl", "no runs found"],
  ["good.jsonl same.jsonl --labels won.csv", 'each have a run "r0"'],
])("%s gets no verdict", (line, cause) => {
  expect(compare(line)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
});
