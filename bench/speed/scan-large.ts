import { closeSync, openSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ScanResult } from "../../src/traces/scan/result.js";
import { AgentTraffic, type SentEvent } from "../ingest/traffic.js";
import { type Benchmark, type Row, type Setting, Unavailable } from "./measure.js";
import { binOf, costOf, type ProcessCost } from "./processes.js";

const SMALL_BYTES = 1e8;
const LARGE_BYTES = 1e9;
const MAX_MEGABYTES = 256;
const AGENTS = 50;
const BATCH_EVENTS = 20;
const BATCH_INTERVAL_MS = 1000;

/** Gives the next batch of events for each time. */
type Traffic = (time: number) => SentEvent[];

export const scanManyRuns = largeScan("scan-many-runs", `${AGENTS} agents' runs`, () => {
  const agents = Array.from({ length: AGENTS }, (_, index) => new AgentTraffic(`agent-${index}`, index * 1e6, false));
  return (time) => agents.flatMap((agent) => agent.nextBatch(BATCH_EVENTS, time));
});

export const scanOneRun = largeScan("scan-one-run", "one endless run", () => {
  const agent = new AgentTraffic("agent", 1, false);
  return (time) =>
    agent
      .nextBatch(BATCH_EVENTS, time)
      .filter(({ type }) => !type.startsWith("run_"))
      .map((event) => ({ ...event, run: "endless" }));
});

function largeScan(name: string, shape: string, startTraffic: () => Traffic): Benchmark {
  return {
    name,
    measure(setting): Row[] {
      const { bavail, bsize } = statfsSync(setting.scratch);
      if (bavail * bsize < 2 * LARGE_BYTES) throw new Unavailable("It needs 2 GB for temporary files: set TMPDIR.");
      // Before and after, since the machine's speed can change within a minute.
      const before = scanOf(setting, startTraffic(), SMALL_BYTES);
      const large = scanOf(setting, startTraffic(), LARGE_BYTES);
      const after = scanOf(setting, startTraffic(), SMALL_BYTES);
      return [
        {
          what: `\`scan\` of 1 GB of JSONL, ${shape}`,
          measured: { value: large.ms / 1000, unit: "s" },
          baseline: { what: "its first 100 MB", value: (before.ms + after.ms) / 2 / 1000, unit: "s" },
          target: 11,
        },
        {
          what: "The same, peak memory",
          measured: { value: large.peakMegabytes, unit: "MB" },
          baseline: { what: "the limit", value: MAX_MEGABYTES, unit: "MB" },
          target: 1,
        },
      ];
    },
  };
}

function scanOf(setting: Setting, traffic: Traffic, bytes: number): ProcessCost {
  const path = join(setting.scratch, "events.jsonl");
  const written = writeTraffic(path, traffic, bytes);
  const cost = costOf(setting, [binOf(setting), "scan", path, "--format", "json"]);
  rmSync(path);
  const { runs }: ScanResult = JSON.parse(cost.output);
  const judged = runs.reduce((sum, { toolCalls }) => sum + toolCalls, 0);
  if (judged !== written) throw new Error(`the scan judged ${judged} of ${written} calls`);
  return cost;
}

/** Gives the number of calls that it wrote. */
function writeTraffic(path: string, traffic: Traffic, bytes: number): number {
  const descriptor = openSync(path, "w");
  let calls = 0;
  for (let size = 0, time = Date.UTC(2026, 2, 2); size < bytes; time += BATCH_INTERVAL_MS) {
    const events = traffic(time);
    const lines = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    writeFileSync(descriptor, lines);
    size += lines.length;
    calls += events.filter(({ type }) => type === "tool_call").length;
  }
  closeSync(descriptor);
  return calls;
}
