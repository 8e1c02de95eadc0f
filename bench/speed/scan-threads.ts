import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { ScanResult } from "../../src/traces/scan/result.js";
import { type Benchmark, Unavailable } from "./measure.js";
import { binOf, costOf, type ProcessCost } from "./processes.js";
import { sessionFiles, timeRows } from "./scan-parsing.js";

const ROUNDS = 3;
const LARGE_BYTES = 5e8;
const SUBAGENT_ID = /(?<=agentId"?: ?"?)a[\da-f]{6,}/g;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;

export const scanThreads: Benchmark = {
  name: "scan-threads",
  measure(setting) {
    const cores = availableParallelism();
    if (cores < 2) throw new Unavailable("It needs two cores.");
    const folder = join(setting.scratch, "sessions");
    const copies = writeCopies(sessionFiles(setting), folder);
    const scan = (...args: string[]): ProcessCost & { output: string } =>
      costOf(setting, [binOf(setting), "scan", "--format", "json", ...args]);
    const runsIn = (output: string): number => (JSON.parse(output) as ScanResult).runs.length;
    const runsInOneCopy = runsIn(scan(join(folder, "0")).output);
    const rounds = Array.from({ length: ROUNDS }, () => {
      const [baseline, measured] = [scan(folder, "--threads", "1"), scan(folder)];
      if (measured.output !== baseline.output) throw new Error("the threads changed the output");
      if (runsIn(measured.output) <= runsInOneCopy * (copies - 1)) throw new Error("the copies were taken for one");
      return { baseline, measured };
    });
    return timeRows(`\`scan\` of 500 MB of sessions, on ${cores} cores`, "on one thread", rounds, 0.75);
  },
};

/** Writes the sessions unzipped, again and again, and gives the number of copies begun. */
function writeCopies(files: readonly string[], folder: string): number {
  for (let copy = 0, bytes = 0; ; copy++) {
    mkdirSync(join(folder, String(copy)), { recursive: true });
    for (const file of files) {
      const saved = readFileSync(file);
      const text = withOwnIds((file.endsWith(".gz") ? gunzipSync(saved) : saved).toString(), copy);
      writeFileSync(join(folder, String(copy), basename(file, ".gz")), text);
      bytes += Buffer.byteLength(text);
      if (bytes >= LARGE_BYTES) return copy + 1;
    }
  }
}

/** A copy with the same ids would be read as copied history, and not judged. A UUID's start may hold a time, and stays. */
function withOwnIds(text: string, copy: number): string {
  const endOf = (id: string): string => createHash("sha256").update(`${copy} ${id}`).digest("hex").slice(0, 12);
  return text.replace(UUID, (id) => id.slice(0, -12) + endOf(id)).replace(SUBAGENT_ID, (id) => `${id}${copy}`);
}
