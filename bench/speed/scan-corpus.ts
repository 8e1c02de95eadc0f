import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { labelsIn } from "../corpus.js";
import { type Benchmark, median, type Row } from "./measure.js";
import { binOf, costOf, type ProcessCost } from "./processes.js";

const ROUNDS = 5;

const ONLY_PARSE = `
const { readFileSync } = require("node:fs");
const { gunzipSync } = require("node:zlib");
for (const path of process.argv.slice(2)) {
  const bytes = readFileSync(path);
  const text = (path.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString();
  for (const json of /\\.jsonl(\\.gz)?$/.test(path) ? text.split("\\n") : [text]) if (json.trim()) JSON.parse(json);
}`;

export const scanCorpus: Benchmark = {
  name: "scan-corpus",
  measure(setting) {
    const files = labelsIn(setting.corpus()).map(({ source }) => source);
    const onlyParse = join(setting.scratch, "only-parse.cjs");
    writeFileSync(onlyParse, ONLY_PARSE);
    const rounds = Array.from({ length: ROUNDS }, () => ({
      parse: costOf(setting, [onlyParse, ...files]),
      scan: costOf(setting, [binOf(setting), "scan", ...files]),
    }));
    const row = (what: string, cost: keyof ProcessCost, target?: number): Row => ({
      what,
      measured: { value: median(rounds.map(({ scan }) => scan[cost])), unit: "ms" },
      baseline: {
        what: "only reading, unzipping and parsing it",
        value: median(rounds.map(({ parse }) => parse[cost])),
        unit: "ms",
      },
      target,
    });
    return [row("`scan` of the corpus", "ms", 2.5), row("The same, in CPU time", "cpuMs")];
  },
};
