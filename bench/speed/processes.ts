import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Setting } from "./measure.js";

export interface ProcessCost {
  ms: number;
  cpuMs: number;
  peakMegabytes: number;
}

/** Node cannot ask what a child used, so the child says it as it ends. */
const PROBE =
  'process.on("exit", () => require("node:fs").writeFileSync(__filename + ".json", JSON.stringify(process.resourceUsage())));';

/** The command that the package installs. */
export function binOf({ root }: Pick<Setting, "root">): string {
  return join(root, JSON.parse(readFileSync(join(root, "package.json"), "utf8")).bin.telltale);
}

/**
 * Runs Node to its end, with nothing of the caller's environment: NODE_EXTRA_CA_CERTS, for one, slows each start and
 * would flatter the ratios. Exit code 1 is allowed only where it means findings.
 */
export function runNode({ scratch }: Setting, args: string[], input?: string): { ms: number; output: string } {
  const env = { HOME: scratch, TELLTALE_HOME: scratch, TMPDIR: scratch };
  const start = performance.now();
  const ended = spawnSync(process.execPath, args, { cwd: scratch, env, input, maxBuffer: 2 ** 29 });
  const ms = performance.now() - start;
  const hasFindings = ended.status === 1 && args.includes("scan") && ended.stdout.length > 0;
  if (ended.status !== 0 && !hasFindings) {
    throw new Error(`node ${args.join(" ")} failed: ${ended.error?.message ?? ended.stderr.subarray(-1000)}`);
  }
  return { ms, output: ended.stdout.toString() };
}

export function costOf(setting: Setting, args: string[]): ProcessCost & { output: string } {
  const probe = join(setting.scratch, "probe.cjs");
  writeFileSync(probe, PROBE);
  const ended = runNode(setting, ["--require", probe, ...args]);
  const { userCPUTime, systemCPUTime, maxRSS }: NodeJS.ResourceUsage = JSON.parse(
    readFileSync(`${probe}.json`, "utf8"),
  );
  return { ...ended, cpuMs: (userCPUTime + systemCPUTime) / 1000, peakMegabytes: (maxRSS * 1024) / 1e6 };
}
