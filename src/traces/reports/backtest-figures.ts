import { counted } from "../../core/events/excerpt.js";
import type { Backtest } from "../backtest/backtest.js";
import { groupBy } from "../backtest/families.js";
import type { Diagnostics } from "../backtest/labels.js";
import type { Tally } from "../backtest/tally.js";
import type { Diagnostic } from "../readers/consumer.js";
import type { Measure } from "../scan/result.js";
import { renderDiagnostics } from "./scan-text.js";
import type { Terminal } from "./terminal.js";

export const MEASURE_NAMES: Record<Measure, string> = { toolCalls: "calls", tokens: "tokens", costUsd: "cost" };
const MAX_DIAGNOSTICS = 10;

/** Three significant digits at most: "1%", "0.683%", "83.2%". */
export function percent(share: number): string {
  return `${Number((share * 100).toPrecision(3))}%`;
}

/** The measures to show: tool calls always, and tokens and cost if the traces record them. */
export function measuresIn({ used }: Backtest): Measure[] {
  const measures = Object.keys(MEASURE_NAMES) as Measure[];
  return measures.filter(
    (measure) => measure === "toolCalls" || Object.values(used).some((usage) => (usage[measure] ?? 0) > 0),
  );
}

export function nameOf({ config }: Tally): string {
  return config ?? "the defaults";
}

/** Shows only the first few of each kind, since one wrong folder can cause a diagnostic for every label. */
export function renderSomeDiagnostics({ problems, warnings }: Diagnostics, terminal: Terminal): string {
  // Without their quoted names and numbers, messages of one kind begin with the same text.
  const kindOf = ({ message }: Diagnostic): string => message.replace(/"[^"]*"|\d+/g, "").slice(0, 20);
  const some = (all: Diagnostic[]): Diagnostic[] =>
    [...groupBy(all, kindOf).values()].flatMap((alike) => alike.slice(0, MAX_DIAGNOSTICS));
  const shown = { problems: some(problems), warnings: some(warnings) };
  const hidden = problems.length + warnings.length - shown.problems.length - shown.warnings.length;
  const more = hidden > 0 && `${counted(hidden, "more line")} like these: --format json lists them all.`;
  return [renderDiagnostics(shown, terminal), more].filter(Boolean).join("\n");
}
