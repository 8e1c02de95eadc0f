import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { HealthMonitor } from "../src/guard/monitor/health-monitor.js";
import { checkDefinition } from "../src/supervise/definition/check-definition.js";
import { prepareWork } from "../src/supervise/work/work.js";

/** Starts one run of a process's work, with no runtime around it. */
export async function startWork(definition, payload = undefined) {
  const checked = checkDefinition({ name: "worker", ...definition });
  const work = await prepareWork(checked);
  const monitor = new HealthMonitor({ ...checked.config, agent: checked.name, logger: null, autoTick: false });
  const run = monitor.startRun({ run: "r1" });
  const abort = new AbortController();
  onTestFinished(() => abort.abort());
  const reply = Promise.resolve(work({ trigger_id: "t1", trigger_type: "manual", payload }, run, abort.signal));
  reply.catch(() => {});
  return { reply, run, monitor, abort };
}

export async function replyOf(definition, payload = undefined) {
  return (await startWork(definition, payload)).reply;
}

export function nodeCommand(code) {
  return [process.execPath, "--input-type=module", "-e", code];
}

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "telltale-work-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
