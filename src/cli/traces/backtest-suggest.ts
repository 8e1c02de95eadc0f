import { isDeepStrictEqual } from "node:util";
import { parseConfigText } from "../../core/config/config-text.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { printableJson } from "../../core/events/printable.js";
import { readNumber } from "../../core/events/spelling.js";
import { diagnosticsOf } from "../../traces/backtest/backtest.js";
import { EventRecording } from "../../traces/backtest/event-recording.js";
import type { LabelFile } from "../../traces/backtest/labels.js";
import { suggest } from "../../traces/backtest/suggest.js";
import { Traces } from "../../traces/backtest/traces.js";
import { readTextFile } from "../../traces/readers/input/text.js";
import { describeSuggestion, renderSuggestedConfig } from "../../traces/reports/backtest-config.js";
import { renderSomeDiagnostics } from "../../traces/reports/backtest-figures.js";
import { Scanner } from "../../traces/scan/scanner.js";
import { findConfig } from "../find-config.js";
import { deliver, tell, terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import { type InputFlags, scanAndShare } from "./read-input.js";

export interface SuggestFlags extends InputFlags {
  format: "text" | "json";
  against?: string;
  maxFalseAlarms?: string;
}

const LOWEST_RATE = 1e-6;

/** Standard output gets the config and nothing else, so that it can be redirected. */
export async function suggestConfig(paths: string[], flags: SuggestFlags, labels?: LabelFile): Promise<number> {
  const rate = readRate(flags.maxFalseAlarms ?? "1%");
  const base = await findConfig(flags.config);
  const baseText = base.configPath === undefined ? "" : readTextFile(base.configPath);
  const recording = new EventRecording();
  const {
    results: [result],
    shared,
  } = await scanAndShare(paths, flags, [base], [recording]);
  const traces = new Traces(result.runs, labels);
  const diagnostics = diagnosticsOf(traces, result);
  const trouble = renderSomeDiagnostics(diagnostics, terminalOf(process.stderr));
  if (trouble) process.stderr.write(`${trouble}\n`);
  if (traces.with("success").length === 0) {
    const cause = labels ? "is labelled a success" : "ended ok; say which are good with --labels";
    throw new UsageError(`there is nothing to fit a config to: no trace ${cause}`);
  }

  const { suggestion, config } = suggest(traces, { ...base, result }, rate, (candidate, sources) => {
    const scanner = new Scanner({ ...shared, config: candidate });
    recording.replay(scanner, sources);
    return scanner.finish(result.files);
  });
  const yaml = renderSuggestedConfig(suggestion, baseText);
  if (!isDeepStrictEqual(parseConfigText(yaml, "the suggestion", BUILT_IN_DETECTORS, process.env), config)) {
    throw new Error("the suggested config reads back differently from the one that was judged");
  }
  if (flags.format === "json") {
    deliver(`${printableJson({ ...suggestion, yaml, ...diagnostics }, process.stdout.isTTY ? 2 : undefined)}\n`);
  } else {
    deliver(yaml);
    // Whoever redirects the config does not see its comments.
    if (!process.stdout.isTTY) for (const line of describeSuggestion(suggestion)) tell(line);
  }
  if (diagnostics.problems.length > 0) return EXIT.trouble;
  return suggestion.verdict === "missed" ? EXIT.findings : EXIT.clean;
}

function readRate(text: string): number {
  const isPercent = text.trimEnd().endsWith("%");
  const rate = (readNumber(text.replace("%", "").replace(",", ".")) ?? Number.NaN) / (isPercent ? 100 : 1);
  if (rate >= LOWEST_RATE && rate < 1) return rate;
  const why = rate >= 0 && rate < 1 ? "is lower than any sample can show" : "is no rate between 0 and 1";
  throw new UsageError(`--max-false-alarms ${text} ${why}; write 1% or 0.01`);
}
