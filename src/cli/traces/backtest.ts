import { resolve } from "node:path";
import { printableJson } from "../../core/events/printable.js";
import { backtest } from "../../traces/backtest/backtest.js";
import { Traces } from "../../traces/backtest/traces.js";
import { renderBacktest } from "../../traces/reports/backtest-text.js";
import { findConfig } from "../find-config.js";
import { deliver, terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import type { SuggestFlags } from "./backtest-suggest.js";
import { scanInput } from "./read-input.js";
import { readLabels } from "./read-labels.js";

export interface BacktestFlags extends SuggestFlags {
  labels?: string;
  suggest?: boolean;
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
