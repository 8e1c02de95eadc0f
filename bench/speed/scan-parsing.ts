import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findFiles } from "../../src/traces/readers/input/find-files.js";
import { labelsIn } from "../corpus.js";
import { type Benchmark, median, type Row, type Setting } from "./measure.js";
import { binOf, costOf, type ProcessCost } from "./processes.js";

const ROUNDS = 5;

/** Real transcripts have a few damaged lines, which `scan` reads past too. */
const ONLY_PARSE = `
const { readFileSync } = require("node:fs");
const { gunzipSync } = require("node:zlib");
for (const path of process.argv.slice(2)) {
  const bytes = readFileSync(path);
  const text = (path.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString();
  for (const json of /\\.jsonl(\\.gz)?$/.test(path) ? text.split("\\n") : [text]) {
    try {
      if (json) JSON.parse(json);
    } catch {}
  }
}`;

export const scanSessions: Benchmark = {
  name: "scan-sessions",
  measure: (setting) => againstParsing(setting, "the sessions", sessionFiles(setting), 2.5),
};

export const scanCorpus: Benchmark = {
  name: "scan-corpus",
  measure(setting) {
    const files = labelsIn(setting.corpus()).map(({ source }) => source);
    return againstParsing(setting, "the corpus", files);
  },
};

export function sessionFiles(setting: Setting): string[] {
  const paths = findFiles([setting.sessions()]).files.map(({ path }) => path);
  return paths.filter((path) => /\.jsonl(?:\.gz)?$/.test(path));
}

/** The rows that compare two commands by the clock and in CPU time. The target is for the clock. */
export function timeRows(
  what: string,
  baseline: string,
  rounds: readonly Record<"measured" | "baseline", ProcessCost>[],
  target?: number,
): Row[] {
  const compared = (cost: "ms" | "cpuMs"): Pick<Row, "measured" | "baseline"> => ({
    measured: { value: median(rounds.map((round) => round.measured[cost])), unit: "ms" },
    baseline: { what: baseline, value: median(rounds.map((round) => round.baseline[cost])), unit: "ms" },
  });
  return [
    { what, ...compared("ms"), target },
    { what: "The same, in CPU time", ...compared("cpuMs") },
  ];
}

function againstParsing(setting: Setting, input: string, files: readonly string[], target?: number): Row[] {
  const onlyParse = join(setting.scratch, "only-parse.cjs");
  writeFileSync(onlyParse, ONLY_PARSE);
  const rounds = Array.from({ length: ROUNDS }, () => ({
    baseline: costOf(setting, [onlyParse, ...files]),
    measured: costOf(setting, [binOf(setting), "scan", ...files]),
  }));
  return timeRows(`\`scan\` of ${input}`, "only reading, unzipping and parsing", rounds, target);
}
