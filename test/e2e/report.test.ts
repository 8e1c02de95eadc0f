import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { EVERY_EVENT } from "../every-event.js";
import { call, end, start, times } from "../scenario.js";
import { folderWith, telltale } from "./telltale.js";

const stuck = times(3, () => call("search", { q: "tea" }));
const run = (id: string, work = [], agent = "shop") => [start({ run: id, agent, input: `Task ${id}` }), work, end()];
const CONVERSATION = [run("ab-1"), run("ab-12", stuck), run("cd-3")];
const report = (files, ...args: string[]) => telltale(["report", ...args], { cwd: folderWith(files) });

describe("report", () => {
  test("prints Markdown, and exits with 0 whatever it found", () => {
    const input = EVERY_EVENT.map((event) => JSON.stringify(event)).join("\n");
    expect(telltale(["report", "-"], { input })).toMatchObject({
      status: 0,
      stderr: "",
      stdout: expect.stringMatching(/^# Forensic report: orders\n[\s\S]*## Failure Classification/),
    });
  });

  test("writes HTML to a file that is named so, unless --format says otherwise", () => {
    const cwd = folderWith({ "a.jsonl": EVERY_EVENT });
    const written = (...flags: string[]) => {
      expect(telltale(["report", "a.jsonl", "-o", "out.html", ...flags], { cwd }).stdout).toBe("");
      return readFileSync(join(cwd, "out.html"), "utf8");
    };
    expect(written()).toMatch(/^<!doctype html>/);
    expect(written("--format", "markdown")).toMatch(/^# Forensic report/);
  });

  test("covers a whole conversation, and says so", () => {
    const { stdout, stderr } = report({ "a.jsonl": CONVERSATION }, "a.jsonl");
    expect(stdout).toContain("**1 medium finding in 3 runs.**");
    expect(stdout).toContain("| Run 2 | `ab-12` | Task ab-12 | ok | 3 | **1 medium** |");
    for (const text of [stdout, stderr]) expect(text).toContain("covers all 3 runs of the input");
  });

  test("covers the worst of many runs", () => {
    const { stdout } = report({ "a.jsonl": [run("bad", stuck), times(60, (index) => run(`ok-${index}`))] }, "a.jsonl");
    expect(stdout).toContain("covers the worst 50 of the input's 61 runs");
    expect(stdout).toMatch(/`bad`[\s\S]*`ok-59`/);
    expect(stdout).not.toContain("`ok-0`");
  });

  test.each([
    ["its whole id, though that starts another", "ab-1", "ab-1"],
    ["the start of its id", "cd", "cd-3"],
    ["its agent and id", "shop/ab-12", "ab-12"],
  ])("finds a run by %s", (_, wanted, id) => {
    const { stdout } = report({ "a.jsonl": CONVERSATION }, "a.jsonl", "--run", wanted);
    expect([...new Set(stdout.match(/Task [\w-]+/g))]).toEqual([`Task ${id}`]);
  });

  test("lists the candidates for an unknown or ambiguous id", () => {
    const files = { "a.jsonl": CONVERSATION, "b.jsonl": run("cd-3", [], "other") };
    const unknown = report(files, ".", "--run", "zz");
    expect(unknown).toMatchObject({ status: 2, stdout: "" });
    expect(unknown.stderr).toMatch(/--run zz is no run[\s\S]*ab-1 [\s\S]*ab-12 .*1 finding/);
    const ambiguous = report(files, ".", "--run", "cd-3");
    expect(ambiguous).toMatchObject({ status: 2, stdout: "" });
    expect(ambiguous.stderr).toMatch(/fits 2 runs.*\n.*agent shop, .\/a.jsonl.*\n.*agent other, .\/b.jsonl/);
  });

  test("reports what it could read of damaged input, and exits with 2", () => {
    const { status, stdout, stderr } = report({ "a.jsonl": [start(), { type: "tool_call" }, stuck, end()] }, "a.jsonl");
    expect(status).toBe(2);
    expect(stderr).toContain('a.jsonl:2  problem  tool_call: "tool" is missing');
    expect(stdout).toMatch(/Part of the input could not be read[\s\S]*stuck/);
  });

  test.each([
    [["missing.jsonl"], "no such file"],
    [["beats.jsonl"], "holds no run"],
    [["a.jsonl", "-o", "./a.jsonl"], "would overwrite the input"],
    [["a.jsonl", "-o", "nowhere/out.md"], "cannot be written"],
  ])("refuses %j", (args, message) => {
    const files = { "a.jsonl": CONVERSATION, "beats.jsonl": [{ type: "heartbeat", agent: "shop" }] };
    expect(report(files, ...args)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});

test("scan --format sarif gives findings as results and input problems as notifications", () => {
  const cwd = folderWith({ "traces/a.jsonl": [start(), stuck, end()], "traces/b.jsonl": [start(), { type: "check" }] });
  expect(telltale(["scan", "traces/a.jsonl", "--format", "sarif"], { cwd }).status).toBe(1);
  const { status, stdout } = telltale(["scan", join(cwd, "traces"), "--format", "sarif"], { cwd });
  const at = (uri, startLine) => [{ physicalLocation: { artifactLocation: { uri }, region: { startLine } } }];
  const { version, runs } = JSON.parse(stdout);
  expect([status, version]).toEqual([2, "2.1.0"]);
  expect(runs[0].results).toMatchObject([{ ruleId: "stuck", level: "warning", locations: at("traces/a.jsonl", 7) }]);
  expect(runs[0].invocations[0].executionSuccessful).toBe(false);
  expect(runs[0].invocations[0].toolExecutionNotifications[0]).toMatchObject({
    level: "error",
    locations: at("traces/b.jsonl", 2),
  });
});
