import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call, end, start, times } from "../scenario.js";
import { folderWith, telltale } from "./telltale.js";

const step = [
  { type: "model_response", inputTokens: 90, outputTokens: 10, costUsd: 0.01 },
  call("search", { q: "tea" }),
];
const repeating = (count: number, status = "ok") => [start({ run: "r" }), times(count, () => step), end({ status })];
const LABELS = "file,outcome\nruns/fine.jsonl,success\nruns/thrice.jsonl,success\nruns/stuck.jsonl,failure\n";

const project = (files = {}) =>
  folderWith({
    "runs/fine.jsonl": repeating(1),
    "runs/thrice.jsonl": repeating(3),
    "runs/stuck.jsonl": repeating(10),
    "labels.csv": LABELS,
    ...files,
  });

function backtest(cwd: string, ...args: string[]) {
  const { status, stdout } = telltale(["backtest", "runs", "--format", "json", ...args], { cwd });
  return { status, ...JSON.parse(stdout) };
}

test("counts flags, verdicts and savings by the labels", () => {
  const cwd = project();
  const report = backtest(cwd, "--labels", "labels.csv");
  // The seventh call is the stop, so it and three more are saved, with the three responses after it.
  const stop = { stopped: 1, afterStop: { toolCalls: 4, tokens: 300, costUsd: 0.03 } };
  expect(report).toMatchObject({
    status: 0,
    outcomesFrom: "labels",
    traces: { success: 2, failure: 1, unknown: 0 },
    falseAlarms: { rate: 0.5 },
    guard: { success: { nudged: 1, stopped: 0, afterStop: { toolCalls: 0 } }, failure: stop },
  });
  expect(report.detectors[0]).toMatchObject({
    type: "stuck",
    flagged: { success: 1, failure: 1 },
    guard: { failure: stop },
  });
  expect(report.notChecked.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["retrieval_mismatch", "budget_exceeded"]),
  );
  const { stdout } = telltale(["backtest", "runs", "--labels", "labels.csv"], { cwd });
  expect(stdout).toMatch(/stuck +1 +1 +1 +4 +300 +\$0\.03/);
  expect(stdout).toContain("would have saved 4 tool calls, 300 tokens, $0.03");
});

test("without labels it goes by status, says so, and keeps what it cuts apart from what it saves", () => {
  const cwd = project({ "runs/failed.jsonl": repeating(8, "error") });
  const { stdout } = telltale(["backtest", "runs"], { cwd });
  expect(stdout).toContain("4 traces: 3 successful, 1 failed. No --labels: the outcomes are the runs' own status");
  expect(stdout).toMatch(/would have saved 2 tool calls.*would have cut 4 tool calls/);
});

test("compares two configs by detector and by trace", () => {
  const cwd = project({ "a.yaml": "", "b.yaml": "health: { stuckThreshold: 4 }\nguard: { mode: nudge }" });
  const args = ["--labels", "labels.csv", "--config", "a.yaml", "--against", "b.yaml"];
  expect(backtest(cwd, ...args).against.differences).toMatchObject([
    { source: "runs/stuck.jsonl", before: { verdict: "stop" }, after: { verdict: "nudge" } },
    { source: "runs/thrice.jsonl", outcome: "success", before: { alarms: ["stuck"] }, after: { alarms: [] } },
  ]);
  const { stdout } = telltale(["backtest", "runs", ...args], { cwd });
  expect(stdout).toMatch(/stuck +1 → 0 +1 +1 → 0/);
  expect(stdout).toMatch(/runs\/thrice.jsonl +-stuck \(nudge → allow\)/);
  expect(stdout).toContain("With b.yaml: guard.mode is nudge");
  expect(telltale(["backtest", "runs", "--against", "a.yaml"], { cwd }).stdout).toContain("the same alarms");
});

test("reads labels as a spreadsheet saves them, from another folder", () => {
  const sheet = `\ufeffGrades;\n\n${LABELS.toUpperCase().split("\n")[0]}\n${LABELS.slice(13).replaceAll("runs/", "..\\runs\\")}`;
  const cwd = project({
    "sheets/g.txt": Buffer.from(`\ufeff${sheet.replaceAll(",", ";").replaceAll("\n", "\r\n")}`, "utf16le"),
  });
  expect(backtest(cwd, "--labels", "sheets/g.txt")).toMatchObject({
    status: 0,
    traces: { success: 2, failure: 1 },
    warnings: [],
  });
});

test("reports bad labels with their lines, still counts the rest, and exits with 2", () => {
  const cwd = project({ "labels.csv": "file,outcome\nfine,ok\ngone,ok\nthrice,so-so\n" });
  const { status, stdout } = telltale(["backtest", "runs", "--labels", "labels.csv"], { cwd });
  expect(status).toBe(2);
  expect(stdout).toContain("1 successful, 0 failed, 2 with no outcome");
  expect(stdout).toMatch(/labels.csv:3 +problem +"gone" matches no trace/);
  expect(stdout).toMatch(/labels.csv:4 +problem +"so-so" is no outcome/);
  expect(stdout).toMatch(/runs\/stuck.jsonl +warning +the trace has no label/);
});

describe("--suggest", () => {
  test("prints a config that loads, clears the good traces, and still catches the bad one", () => {
    const cwd = project({ "base.yaml": "tools:\n  wait_for_job: { kind: poll }\n" });
    const { status, stdout, stderr } = telltale(
      ["backtest", "runs", "--labels", "labels.csv", "--suggest", "--config", "base.yaml"],
      { cwd },
    );
    expect(status).toBe(0);
    expect(stdout).toMatch(/kind: poll[\s\S]*# Was 3, at which stuck flags 1 more good trace[\s\S]*stuckThreshold: 4/);
    expect(stderr).toContain("Too few runs to tell");
    writeFileSync(join(cwd, "new.yaml"), stdout);
    expect(backtest(cwd, "--labels", "labels.csv", "--config", "new.yaml").flagged).toMatchObject({
      success: 0,
      failure: 1,
    });
  });

  test("judges standard input again, though it can be read only once", () => {
    const input = repeating(3)
      .flat(9)
      .map((event) => JSON.stringify(event))
      .join("\n");
    const { stdout } = telltale(["backtest", "-", "--suggest", "--max-false-alarms", "0.05", "--format", "json"], {
      input,
    });
    expect(JSON.parse(stdout)).toMatchObject({
      maxFalseAlarms: 0.05,
      good: { before: 1, after: 0 },
      yaml: expect.stringContaining("stuckThreshold: 4"),
    });
  });

  test("exits with 1 when no threshold can meet the rate", () => {
    const cwd = folderWith({ "t.jsonl": [start({ input: "Hello?" }), end({ reply: "" })] });
    const { status, stdout } = telltale(["backtest", "t.jsonl", "--suggest"], { cwd });
    expect(status).toBe(1);
    expect(stdout).toContain("No threshold removes the no_reply alarm");
  });
});

test.each([
  [["runs", "--labels", "none.csv"], "none.csv cannot be read: no such file"],
  [["runs", "--labels", "runs/fine.jsonl"], "a label must be an object"],
  [["labels.csv", "--labels", "labels.csv"], "name the traces too"],
  [["runs", "--against", "none.yaml"], "none.yaml"],
  [["runs", "--suggest", "--against", "b.yaml"], "cannot be used with"],
  [["runs", "--max-false-alarms", "1%"], "needs --suggest"],
  [["runs", "--suggest", "--max-false-alarms", "5"], "write 1% or 0.01"],
  [["runs", "--suggest", "--max-false-alarms", "0"], "lower than any sample can show"],
  [["runs/stuck.jsonl", "--suggest", "--labels", "labels.csv"], "no trace is labelled a success"],
])("refuses %j", (args, message) => {
  expect(telltale(["backtest", ...args], { cwd: project() })).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("finding no trace is no clean result", () => {
  const { status, stdout } = telltale(["backtest", "."], { cwd: folderWith({ "notes.md": "" }) });
  expect(status).toBe(2);
  expect(stdout).toContain("no traces found");
});
