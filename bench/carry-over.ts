import { createHash } from "node:crypto";
import { basename } from "node:path";
import { scanAndShare } from "../src/cli/traces/read-input.js";
import type { CheckedConfig } from "../src/core/config/parse-config.js";
import { EventRecording } from "../src/traces/backtest/event-recording.js";
import { groupBy } from "../src/traces/backtest/families.js";
import { suggest } from "../src/traces/backtest/suggest.js";
import { Traces } from "../src/traces/backtest/traces.js";
import { percent } from "../src/traces/reports/backtest-figures.js";
import { formatCount } from "../src/traces/reports/quantities.js";
import type { ScanResult } from "../src/traces/scan/result.js";
import { Scanner } from "../src/traces/scan/scanner.js";
import type { CorpusTrace } from "./corpus.js";
import { markdownTable } from "./pages.js";

interface Half {
  traces: Traces;
  judge(config: CheckedConfig, sources?: ReadonlySet<string>): ScanResult;
}

const RATE = 0.01;
const STARTS: [string, CheckedConfig][] = [
  ["defaults", {}],
  ["`preset: classic`", { preset: "classic" }],
];

/** Fits a config to one half of the successful traces, and counts its alarms on the other half. */
export async function carryOverTable(corpus: readonly CorpusTrace[]): Promise<string> {
  const sources = corpus.filter(({ outcome }) => outcome === "success").map(({ source }) => source);
  // By the file's name, so that the split is the same anywhere, and two agents' runs of one task stay together.
  const sides = groupBy(sources, (source) => createHash("sha256").update(basename(source)).digest().readUInt8() % 2);
  const [first, second] = [sides.get(0), sides.get(1)];
  if (!first || !second) return "There are too few successful traces to split.";
  const [a, b] = [await readHalf(first), await readHalf(second)];
  const rows = STARTS.flatMap(([name, start]) => [
    [name, "A, B", ...carryOver(start, a, b)],
    [name, "B, A", ...carryOver(start, b, a)],
  ]);
  const titles = [
    "Fitted half: before",
    "Fitted half: after",
    "Stated bound",
    "Other half: before",
    "Other half: after",
    "Other half: stopped",
  ];
  return markdownTable([["Starting from", "Fitted, other", ...titles], ...rows], 2);
}

async function readHalf(sources: string[]): Promise<Half> {
  const recording = new EventRecording();
  const {
    results: [result],
  } = await scanAndShare(sources, {}, [{ config: {} }], [recording]);
  const labels = sources.map((file) => ({ place: {}, file, outcome: "success" as const }));
  return {
    traces: new Traces(result.runs, { source: "labels.csv", labels, problems: [], warnings: [] }),
    judge(config, only) {
      const scanner = new Scanner({ config });
      recording.replay(scanner, only);
      return scanner.finish(result.files);
    },
  };
}

function carryOver(start: CheckedConfig, fitted: Half, other: Half): string[] {
  const {
    suggestion: { good, upperBound },
    config,
  } = suggest(fitted.traces, { config: start, result: fitted.judge(start) }, RATE, fitted.judge);
  const [before, after] = [other.judge(start), other.judge(config)];
  const flagged = ({ findings }: ScanResult): number => other.traces.alarmed(findings).size;
  const stopped = new Set(after.runs.filter(({ verdict }) => verdict === "stop").map((run) => other.traces.of(run)));
  const of = (count: number, total: number): string => `${formatCount(count)} of ${formatCount(total)}`;
  const total = other.traces.all.length;
  return [
    of(good.before, good.total),
    formatCount(good.after),
    percent(upperBound),
    of(flagged(before), total),
    `${formatCount(flagged(after))} (${percent(flagged(after) / total)})`,
    formatCount(stopped.size),
  ];
}
