import { expect, onTestFinished } from "vitest";
import { compileRules } from "../src/core/engine/rules.js";
import { loadState } from "../src/core/engine/state/saved-state.js";
import { HealthMonitor, type MonitorOptions, type Run, type Snapshot } from "../src/index.js";
import { START } from "./scenario.js";

const NOTICES = [
  ...["anomaly", "recovered", "escalated", "degraded", "critical"].map((name) => `health.${name}`),
  ...["process.suspended", "process.resumed"],
];

/** A monitor on a clock that the test moves. The test fails on a fault that it has not taken out of `faults`. */
export function watched(options: MonitorOptions = {}, snapshot?: Snapshot) {
  const clock = { now: START };
  const log: string[] = [];
  const logger = { warn: (line: string) => log.push(line), error: (line: string) => log.push(line) };
  const all = { now: () => clock.now, autoTick: false, logger, ...options };
  const monitor = snapshot ? HealthMonitor.restore(snapshot, all) : new HealthMonitor(all);
  const heard: string[] = [];
  const faults: string[] = [];
  for (const type of NOTICES) monitor.on(type, () => heard.push(type));
  monitor.on("fault", ({ message }) => faults.push(message));
  onTestFinished(() => expect(faults).toEqual([]));
  const pass = (seconds: number) => {
    clock.now += seconds * 1000;
  };
  return { monitor, pass, heard, log, faults };
}

/** Makes one call again and again as an obedient agent would, and gives the verdict on each call and each result. */
export function repeat(run: Run, count: number, { tool = "search", args = { q: "mugs" }, output = "none" } = {}) {
  return Array.from({ length: count }, () => {
    const call = run.toolCall(tool, args);
    return call.verdict.action === "allow" ? `allow, ${call.result(output).action}` : call.verdict.action;
  });
}

/** A whole run that gets stuck on one call. */
export function stuckRun(monitor: HealthMonitor, q = "mugs") {
  const run = monitor.startRun();
  repeat(run, 3, { args: { q } });
  run.end();
  return run;
}

export const typesOf = (findings: { type: string }[]) => findings.map(({ type }) => type);

/** The engine's private state, for the tests of its bounds. */
export const stateOf = (monitor: HealthMonitor) => loadState(monitor.snapshot(), compileRules(monitor.settings, []));

/** Gives all the evidence that a recovery needs by default: three clean runs and ten minutes. */
export function recover({ monitor, pass }: ReturnType<typeof watched>) {
  pass(600);
  for (let run = 0; run < 3; run++) monitor.startRun().end({ reply: "The blue mugs are ordered." });
}
