import { resolve } from "node:path";
import { backtest } from "../backtest/backtest.js";
import { type LabelFile, parseLabels } from "../backtest/labels.js";
import { Traces } from "../backtest/traces.js";
import { printableJson } from "../events/printable.js";
import { causeOf } from "../readers/input/system-error.js";
import { readTextFile } from "../readers/input/text-file.js";
import { renderSomeDiagnostics } from "../reports/backtest-figures.js";
import { renderBacktest } from "../reports/backtest-text.js";
import { createTerminal } from "../reports/terminal.js";
import { findConfig } from "./find-config.js";
import { deliver, terminalOf } from "./output.js";
import { type InputFlags, scanInput } from "./read-input.js";
import { EXIT, UsageError } from "./usage-error.js";

export interface BacktestFlags extends InputFlags {
  format: "text" | "json";
  labels?: string;
  against?: string;
  suggest?: boolean;
  maxFalseAlarms?: string;
}

export async function backtestCommand(given: string[], flags: BacktestFlags): Promise<number> {
  if (flags.maxFalseAlarms !== undefined && !flags.suggest) throw new UsageError("--max-false-alarms needs --suggest");
  const labels = flags.labels === undefined ? undefined : readLabels(flags.labels);
  // A pattern such as *.jsonl catches the labels too.
  const paths = given.filter((path) => labels === undefined || resolve(path) !== resolve(labels.source));
  if (paths.length === 0) throw new UsageError(`${flags.labels} holds the labels; name the traces too`);
  if (flags.suggest) return (await import("./backtest-suggest.js")).suggestConfig(paths, flags, labels);

  const first = await findConfig(flags.config);
  const others = flags.against === undefined ? [] : [await findConfig(flags.against)];
  const [result, otherResult] = await scanInput(paths, flags, first, ...others);
  const second = others[0] && otherResult && { ...others[0], result: otherResult };
  const report = backtest(new Traces(result.runs, labels), { ...first, result }, second);
  if (flags.format === "json") deliver(`${printableJson(report, process.stdout.isTTY ? 2 : undefined)}\n`);
  else deliver(renderBacktest(report, terminalOf(process.stdout)));
  const hasNoMatch = labels !== undefined && report.traces.success + report.traces.failure === 0;
  if (hasNoMatch && report.problems.length === 0)
    throw new UsageError(`no label in ${labels.source} is for these traces`);
  return report.problems.length > 0 ? EXIT.trouble : EXIT.clean;
}

/** Comes first, so that a useless file is refused before a long read. */
function readLabels(path: string): LabelFile {
  let text: string;
  try {
    text = readTextFile(path);
  } catch (error) {
    throw new UsageError(`${path} cannot be read: ${causeOf(error)}`);
  }
  const file = parseLabels(text, path);
  if (file.labels.length === 0) throw new UsageError(renderSomeDiagnostics(file, createTerminal(false)));
  return file;
}
