import { formatCost } from "../../core/events/cost.js";
import { counted } from "../../core/events/excerpt.js";
import type { Backtest } from "../backtest/backtest.js";
import { formatUsage } from "../backtest/budgets.js";
import { groupBy } from "../backtest/families.js";
import type { DetectorTally, GuardTally, Tally } from "../backtest/tally.js";
import { MEASURE_NAMES, measuresIn, nameOf, percent } from "./backtest-figures.js";
import { formatCount } from "./quantities.js";
import { paragraph, type Terminal } from "./terminal.js";

/** Notes on what the tables leave out, followed by a line with each config's result. */
export function renderSummary(report: Backtest, terminal: Terminal): string {
  const tallies = report.against ? [report, report.against] : [report];
  const prefix = (tally: Tally): string => (report.against ? `With ${nameOf(tally)}: ` : "");
  const [first = [], second = first] = tallies.map((tally) => notesOn(tally, report));
  const notes = [
    ...first.map((note) => (second.includes(note) ? note : prefix(report) + note)),
    ...second.filter((note) => !first.includes(note)).map((note) => prefix(report.against ?? report) + note),
  ];
  return [
    ...notes.map((note) => paragraph(terminal, note, 0, terminal.colors.dim)),
    ...tallies.map((tally) =>
      paragraph(terminal, prefix(tally) + conclusionOn(tally, report), 0, terminal.colors.bold),
    ),
  ].join("\n");
}

function notesOn({ detectors, notChecked, guard, guardModes, alarmsOutsideRuns }: Tally, report: Backtest): string[] {
  const runs = Object.values(report.used).reduce((sum, used) => sum + used.runs, 0);
  const unchecked = groupBy(notChecked, ({ type }) => type);
  const isBlind = (type: string): boolean => unchecked.get(type)?.some((entry) => entry.runs === runs) === true;
  const sum = (counts: Record<string, number>): number => Object.values(counts).reduce((total, count) => total + count);
  const list = (title: string, items: string[], glue = ", "): string[] =>
    items.length > 0 ? [`${title}: ${items.join(glue)}.`] : [];
  const types = (test: (each: DetectorTally) => boolean): string[] => detectors.filter(test).map(({ type }) => type);
  const gaps = [
    ...groupBy(
      notChecked,
      (entry) => `${entry.runs < runs ? `in ${counted(entry.runs, "run")} ` : ""}(${entry.reason})`,
    ),
  ];
  const unpriced = measuresIn(report).includes("tokens") ? guard.failure.stoppedWithoutTokens : 0;
  return [
    ...list(
      "No finding",
      types(({ type, enabled, flagged, low }) => enabled && sum(flagged) + sum(low) === 0 && !isBlind(type)),
    ),
    ...list(
      "Low findings, which are no alarms",
      detectors.flatMap(({ type, low }) => (sum(low) > 0 ? [`${type} on ${counted(sum(low), "trace")}`] : [])),
    ),
    ...list(
      "Switched off",
      types(({ enabled }) => !enabled),
    ),
    ...list(
      "Not checked",
      gaps.map(([why, entries]) => `${entries.map(({ type }) => type).join(", ")} ${why}`),
      "; ",
    ),
    ...list(
      "Not recorded, so no saving is shown",
      (["tokens", "costUsd"] as const)
        .filter((each) => !measuresIn(report).includes(each))
        .map((each) => MEASURE_NAMES[each]),
    ),
    ...(unpriced > 0
      ? [`The savings leave out the tokens of ${counted(unpriced, "stopped run")} that recorded none.`]
      : []),
    ...guardModes.filter((mode) => mode !== "enforce").map((mode) => `guard.mode is ${mode}, which stops nothing.`),
    ...(alarmsOutsideRuns > 0
      ? [`Not counted: ${counted(alarmsOutsideRuns, "alarm")} outside any run, which scan shows.`]
      : []),
  ];
}

function conclusionOn({ flagged, falseAlarms, guard }: Tally, report: Backtest): string {
  const { success, failure } = report.traces;
  const bound = falseAlarms
    ? ` (${percent(falseAlarms.rate)}; at most ${percent(falseAlarms.upperBound)} with 95% confidence)`
    : "";
  const spent = ({ afterStop }: GuardTally): string =>
    measuresIn(report)
      .filter((measure) => measure === "toolCalls" || (afterStop[measure] ?? 0) > 0)
      .map((measure) => (measure === "costUsd" ? formatCost(afterStop) : formatUsage(measure, afterStop[measure])))
      .join(", ");
  return [
    `Flags ${formatCount(flagged.success)} of ${counted(success, "successful trace")}${bound}, and ${formatCount(flagged.failure)} of ${formatCount(failure)} failed.`,
    guard.failure.stopped > 0 &&
      `Stopping ${counted(guard.failure.stopped, "run")} of failed traces would have saved ${spent(guard.failure)}.`,
    guard.success.stopped > 0 &&
      `Stopping ${counted(guard.success.stopped, "run")} of successful traces would have cut ${spent(guard.success)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
