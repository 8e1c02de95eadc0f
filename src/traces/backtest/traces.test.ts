import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { parseLabels } from "./labels.js";
import { Traces } from "./traces.js";

const run = (source: string, id: string, fields: object = {}) => ({
  source,
  agent: "a",
  run: id,
  status: "ok",
  ...fields,
});
const outline = (traces: Traces) =>
  traces.all.map(({ outcome, runs }) => `${runs.map((each) => each.run).join("+")} ${outcome}`);

/** The runs' files are made on disk, beside the labels. */
function labelled(runs, rows: string[], otherFiles: string[] = []) {
  const folder = folderWith(
    Object.fromEntries([...runs.map(({ source }) => source), ...otherFiles].map((name) => [name, ""])),
  );
  const placed = runs.map((each) => ({ ...each, source: relative(".", join(folder, each.source)) }));
  const text = ["file,outcome,run,agent", ...rows].join("\n").replaceAll("$HERE", relative(".", folder));
  const traces = new Traces(placed, parseLabels(text, join(folder, "labels.csv")));
  const said = (all) => all.map(({ line, message }) => `${line}: ${message}`);
  return { traces: outline(traces), problems: said(traces.problems), warnings: said(traces.warnings) };
}

test("without labels, a run and those below it take the root's status", () => {
  const runs = [
    run("f", "root"),
    run("f", "child", { parent: "root", status: "error", agent: "helper" }),
    run("g", "far", { parent: "root" }),
    run("f", "bad", { status: "stopped" }),
    run("f", "retried", { status: "error", willRetry: true }),
    run("f", "refused", { status: "stopped", paused: true }),
    run("f", "open", { status: "open" }),
  ];
  expect(outline(new Traces(runs))).toEqual([
    "root+child+far success",
    "bad failure",
    "retried unknown",
    "refused unknown",
    "open unknown",
  ]);
});

test("runs that name each other as parent are one trace", () => {
  expect(outline(new Traces([run("f", "x", { parent: "y" }), run("f", "y", { parent: "x" })]))).toEqual([
    "x+y success",
  ]);
});

test("a file is found from the labels, from the current folder, or by a unique name", () => {
  const runs = ["a", "b", "c", "d", "é"].map((name) => run(`runs/${name}.jsonl.gz`, name));
  const rows = [
    "./runs/a.jsonl.gz,ok",
    "$HERE/runs/b.jsonl.gz,bad",
    "runs\\c.jsonl.gz,ok",
    "d.jsonl.gz,bad",
    "e\u0301,ok",
  ];
  expect(labelled(runs, rows)).toEqual({
    traces: ["a success", "b failure", "c success", "d failure", "é success"],
    problems: [],
    warnings: [],
  });
});

test("a namesake never gets another file's label", () => {
  const rows = ["old/t.jsonl,bad", "gone/t.jsonl,bad"];
  expect(labelled([run("new/t.jsonl", "r")], rows, ["old/t.jsonl"])).toEqual({
    traces: ["r unknown"],
    problems: [expect.stringMatching(/^3: "gone\/t.jsonl" matches no trace/)],
    warnings: ['2: "old/t.jsonl" is not among the traces that were read', "undefined: the trace has no label"],
  });
  const { problems } = labelled([run("x/t.jsonl", "r"), run("y/t.jsonl", "s")], ["t.jsonl,ok"]);
  expect(problems).toEqual([expect.stringMatching(/^2: "t.jsonl" fits 2 files/)]);
});

test("a run's label outranks its file's, and covers its children", () => {
  const runs = [run("f", "one"), run("f", "two"), run("f", "child", { parent: "two" }), run("f", "three")];
  expect(labelled(runs, ["f,ok", "f,bad,two"]).traces).toEqual(["one+three success", "two+child failure"]);
  expect(labelled(runs, ["f,bad,two", "f,ok,four"])).toMatchObject({
    traces: ["one unknown", "two+child failure", "three unknown"],
    problems: [expect.stringMatching(/^3: "f" has no run "four"/)],
    warnings: [expect.stringContaining('"one" has no label'), expect.stringContaining('"three" has no label')],
  });
});

test("labels that disagree leave the trace without an outcome, and labels that agree do no harm", () => {
  expect(labelled([run("f", "r"), run("g", "s")], ["f,ok", "g,ok", "./f,bad", "g,pass", "f,ok"])).toEqual({
    traces: ["r unknown", "s success"],
    problems: ['4: "./f" is a failure here, but a success at line 2'],
    warnings: [],
  });
});

test("a run id that two agents share needs the agent", () => {
  const runs = [run("f", "r"), run("f", "r", { agent: "b" })];
  expect(labelled(runs, ["f,ok,r"]).problems).toEqual([expect.stringMatching(/^2: several agents/)]);
  expect(labelled(runs, ["f,ok,r,b", "f,bad,r,a"]).traces).toEqual(["r failure", "r success"]);
});

test("a label without a file finds its run by the agent and the id, and never another agent's", () => {
  const runs = [run("f", "r1"), run("f", "sub", { parent: "r1" }), run("g", "r1", { agent: "b" }), run("g", "r2")];
  const { traces, problems, warnings } = labelled(runs, [",success,r1,a", ",failure,r2,b"]);
  expect([traces, problems]).toEqual([["r1+sub success", "r1+r2 unknown"], []]);
  expect(warnings[0]).toMatch(/^3: run "r2" of the agent "b" is not among .*; the agent "a" has one/);
});

test("a label without a file that fits several runs is a problem, and labels none", () => {
  const runs = [run("f", "r1"), run("g", "r1"), run("f", "r2"), run("f", "r2", { agent: "b" })];
  const { traces, problems } = labelled(runs, [",success,r1,a", ",success,r2"]);
  expect(traces).toEqual(["r1+r2+r2 unknown", "r1 unknown"]);
  expect(problems).toEqual([
    expect.stringMatching(/^2: .*"file" column/),
    expect.stringMatching(/^3: .*"agent" column/),
  ]);
});

test.each([
  ["a table of runs", "run,outcome\nr1,success", { run: "r1" }],
  ["a title that speaks of a run", "Run,Status\nfile,outcome\na.jsonl,success", { file: "a.jsonl" }],
  ["a run that is named run", "file,run,outcome\na.jsonl,run,success", { file: "a.jsonl", run: "run" }],
])("%s gives its one label", (_, text, label) => {
  expect(parseLabels(text, "labels.csv")).toMatchObject({ labels: [{ ...label, outcome: "success" }], problems: [] });
});
