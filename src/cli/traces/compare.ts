import { printableJson } from "../../core/events/printable.js";
import { describeFilter, filterOf, type SliceFilter } from "../../core/events/slice-filter.js";
import type { Diagnostics, LabelFile } from "../../traces/backtest/labels.js";
import { Traces } from "../../traces/backtest/traces.js";
import { compare } from "../../traces/compare/compare.js";
import type { ComparedRun } from "../../traces/compare/compared-run.js";
import { ScannedRuns } from "../../traces/compare/scanned-runs.js";
import { renderSomeDiagnostics } from "../../traces/reports/backtest-figures.js";
import { renderComparison, renderComparisonMarkdown } from "../../traces/reports/comparison-text.js";
import type { ScanResult } from "../../traces/scan/result.js";
import { findConfig } from "../find-config.js";
import { deliver, terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import { type InputFlags, scanInput } from "./read-input.js";
import { readLabels } from "./read-labels.js";

interface CompareFlags extends InputFlags, SliceFilter {
  beforeVersion?: string;
  afterVersion?: string;
  format: "text" | "json" | "markdown";
  labels?: string[];
}

interface Side {
  path: string;
  result: ScanResult;
  runs: ScannedRuns;
}

export async function compareCommand(beforePath: string, afterPath: string, flags: CompareFlags): Promise<number> {
  const versions = [flags.beforeVersion ?? flags.version, flags.afterVersion ?? flags.version];
  if (beforePath === "-" && afterPath === "-" && versions[0] === versions[1])
    throw new UsageError("only one side can come from standard input");
  if ((flags.labels?.length ?? 0) > 2) throw new UsageError("give --labels once for both sides, or once for each");
  const labels = (flags.labels ?? []).map(readLabels);
  const setup = await findConfig(flags.config);
  const sides: Side[] = [];
  for (const path of [beforePath, afterPath]) {
    sides.push(sides.find((side) => side.path === path) ?? (await readSide(path, flags, setup)));
  }
  const traces = labelTraces(sides, labels);
  const all: Diagnostics[] = [...new Set([...sides.map(({ result }) => result), ...traces])];
  const [problems, warnings] = [all.flatMap((each) => each.problems), all.flatMap((each) => each.warnings)];
  const [before = [], after = []] = sides.map((side, index) => {
    const filter = { ...filterOf(flags), version: versions[index] };
    const summaries = side.runs.summaries(side.result, traces[index], filter);
    const message = problems.length === 0 && lackIn(summaries, traces[index], describeFilter(filter));
    if (message) problems.push({ source: side.path, message });
    return summaries;
  });
  const trouble = renderSomeDiagnostics({ problems, warnings }, terminalOf(process.stderr));
  if (trouble !== "") process.stderr.write(`${trouble}\n`);
  // A verdict on the part that could be read might let a change through that the rest would have stopped.
  const comparison = problems.length > 0 ? undefined : compare(before, after);
  if (flags.format === "json") {
    deliver(`${printableJson({ ...comparison, problems, warnings }, process.stdout.isTTY ? 2 : undefined)}\n`);
  } else if (comparison) {
    deliver(
      flags.format === "text"
        ? renderComparison(comparison, terminalOf(process.stdout))
        : renderComparisonMarkdown(comparison),
    );
  }
  if (comparison === undefined) return EXIT.trouble;
  return comparison.verdict === "worse" ? EXIT.findings : EXIT.clean;
}

async function readSide(path: string, flags: InputFlags, setup: Awaited<ReturnType<typeof findConfig>>): Promise<Side> {
  const runs = new ScannedRuns();
  const [result] = await scanInput([path], flags, { ...setup, observe: runs.observe });
  return { path, result, runs };
}

/** One file is matched against both sides at once, so that a label which fits a run of each is reported. */
function labelTraces(sides: readonly Side[], labels: readonly LabelFile[]): Traces[] {
  if (labels.length !== 1) return labels.map((file, index) => new Traces(sides[index]?.result.runs ?? [], file));
  const both = new Traces(
    [...new Set(sides)].flatMap(({ result }) => result.runs),
    labels[0],
  );
  return [both, both];
}

function lackIn(runs: readonly ComparedRun[], traces: Traces | undefined, filter: string): string | undefined {
  if (runs.length === 0) return filter ? `no run in it has ${filter}` : "no runs found in it";
  const isUnlabelled = traces && runs.every(({ succeeded }) => succeeded === undefined);
  return isUnlabelled ? `no label in ${traces.labelledBy} is for its runs` : undefined;
}
