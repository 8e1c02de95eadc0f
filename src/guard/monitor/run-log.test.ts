import { expect, test } from "vitest";
import { defineDetector } from "../../core/detectors/detector.js";
import { HealthMonitor } from "./health-monitor.js";

const QUIET = { agent: "orders", logger: null, autoTick: false };

test("a live report says what the guard did, never what it would have done", () => {
  const run = new HealthMonitor(QUIET).startRun();
  while (run.verdict.action !== "stop") {
    const call = run.toolCall("search", { q: "tea" });
    if (call.verdict.action === "allow") call.result("nothing");
  }
  run.end();
  const report = run.report();
  expect(report).toMatch(/^# Forensic report: orders\n/);
  expect(report).toContain("The run was stopped.");
  expect(report).toContain("The guard nudged the model at step 7, blocked a call at step 10 and stopped the run");
  expect(report).not.toContain("would have");
});

test("it gives a custom detector's advice, and the findings of a subagent", () => {
  const rude = defineDetector({
    id: "rude",
    severity: "high",
    summary: "The reply is rude",
    advice: "Tell the agent to be polite.",
    on: { run_end: ({ reply }, { report }) => reply === "Go away" && report({ description: "It was rude." }) },
  });
  const run = new HealthMonitor({ ...QUIET, customDetectors: [rude] }).startRun();
  run.startChild().end({ reply: "Go away" });
  expect(run.report({ format: "html" })).toMatch(/^<!doctype html>[\s\S]*Run 2: It was rude[\s\S]*be polite\./);
});

test("a prompt change since an earlier run comes from the finding's evidence", () => {
  const monitor = new HealthMonitor(QUIET);
  monitor.startRun({ session: "s" }).prompt("Ask first.");
  const run = monitor.startRun({ session: "s" });
  run.prompt("Never ask.");
  run.decision("go on");
  expect(run.report()).toMatch(/compared with an earlier run.*\n\n```diff\n- Ask first\.\n\+ Never ask\./);
});

test("after a restore it says that the earlier steps are left out", () => {
  const monitor = new HealthMonitor(QUIET);
  monitor.startRun({ run: "r" }).toolCall("read").result("page");
  const run = HealthMonitor.restore(monitor.snapshot(), QUIET).getRun("r");
  run.end();
  expect(run.report()).toContain("| 1–3 |  | Left out |");
});

test("it says how many subagents were too many to keep", () => {
  const run = new HealthMonitor(QUIET).startRun();
  for (let index = 0; index < 203; index++) run.startChild().end();
  expect(run.report()).toContain("It leaves out 3 subagents");
});

test("a run whose start was refused has an empty report, and an unknown format is an error", () => {
  const run = new HealthMonitor(QUIET).startRun({ run: "x".repeat(500) });
  expect(run.report()).toContain("Nothing was recorded.");
  expect(() => run.report({ format: "pdf" })).toThrow('"markdown" or "html", not "pdf"');
});
