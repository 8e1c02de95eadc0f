import { formatCost } from "../../core/events/cost.js";
import { counted } from "../../core/events/excerpt.js";
import type { Backtest } from "../backtest/backtest.js";
import { groupBy } from "../backtest/families.js";
import type { DetectorTally, GuardTally, Tally } from "../backtest/tally.js";
import { type Outcome, traceTitle } from "../backtest/traces.js";
import type { Measure, Usage } from "../scan/result.js";
import { MEASURE_NAMES, measuresIn, nameOf, renderSomeDiagnostics } from "./backtest-figures.js";
import { renderSummary } from "./backtest-summary.js";
import { formatCount } from "./quantities.js";
import { type Cell, paragraph, type Terminal, table } from "./terminal.js";

/** One figure of a config, or "first → second" where two configs differ in it. */
type Figure = (read: (tally: Tally) => string) => Cell;

const OUTCOME_NAMES: Record<Outcome, string> = { success: "successful", failure: "failed", unknown: "no outcome" };
const VERDICTS = ["nudged", "blocked", "stopped"] as const;
const MAX_NAMED_TRACES = 20;

/** A backtest for people. With two configs, each figure that differs shows both values. */
export function renderBacktest(report: Backtest, terminal: Terminal): string {
  const figure: Figure = (read) => {
    const [first, second] = [read(report), read(report.against ?? report)];
    return first === second
      ? { text: first, right: true }
      : { text: `${first} → ${second}`, right: true, paint: terminal.colors.bold };
  };
  const isEmpty = outcomesIn(report).every((outcome) => report.traces[outcome] === 0);
  const blocks = isEmpty
    ? []
    : [
        renderInput(report, terminal),
        renderDetectors(report, figure, terminal),
        renderGuard(report, figure, terminal),
        report.against ? renderDifferences(report, terminal) : renderFalseAlarms(report, terminal),
        renderSummary(report, terminal),
      ];
  return `${[...blocks, renderSomeDiagnostics(report, terminal)].filter(Boolean).join("\n\n")}\n`;
}

function outcomesIn({ traces }: Backtest): Outcome[] {
  return traces.unknown > 0 ? ["success", "failure", "unknown"] : ["success", "failure"];
}

function amount(measure: Measure, usage: Usage): string {
  return measure === "costUsd"
    ? formatCost(usage.toolCalls + usage.tokens === 0 ? { costUsd: 0 } : usage)
    : formatCount(usage[measure]);
}

function heading(names: readonly string[], { colors }: Terminal): Cell[] {
  return names.map((text, column) => ({ text, paint: colors.dim, right: column > 0 }));
}

function renderInput(report: Backtest, terminal: Terminal): string {
  const { traces, labels, against } = report;
  const counts = outcomesIn(report).map(
    (outcome) => `${formatCount(traces[outcome])} ${outcome === "unknown" ? "with " : ""}${OUTCOME_NAMES[outcome]}`,
  );
  const origin =
    labels === undefined
      ? "No --labels: the outcomes are the runs' own status, and a run that ended ok may still have failed its task."
      : `The outcomes are from ${labels}.`;
  return [
    `${counted(traces.success + traces.failure + traces.unknown, "trace")}: ${counts.join(", ")}. ${origin}`,
    against ? `Configs: ${nameOf(report)} → ${nameOf(against)}` : `Config: ${nameOf(report)}`,
  ]
    .map((line) => paragraph(terminal, line, 0))
    .join("\n");
}

function renderDetectors(report: Backtest, figure: Figure, terminal: Terminal): string {
  const outcomes = outcomesIn(report);
  const measures = measuresIn(report);
  const row = (name: string, pick: (tally: Tally) => Pick<DetectorTally, "flagged" | "guard"> | undefined): Cell[] => {
    const cell = (read: (own: Pick<DetectorTally, "flagged" | "guard">) => string): Cell =>
      figure((tally) => {
        const own = pick(tally);
        return own ? read(own) : "off";
      });
    return [
      name,
      ...outcomes.map((outcome) => cell(({ flagged }) => formatCount(flagged[outcome]))),
      cell(({ guard }) => formatCount(outcomes.reduce((sum, outcome) => sum + guard[outcome].stopped, 0))),
      ...measures.map((measure) => cell(({ guard }) => amount(measure, guard.failure.afterStop))),
    ];
  };
  const rows = firing(report).map((type) =>
    row(type, ({ detectors }) => detectors.find((each) => each.type === type && each.enabled)),
  );
  const names = [
    "detector",
    ...outcomes.map((each) => OUTCOME_NAMES[each]),
    "runs stopped",
    ...measures.map((each) => `${MEASURE_NAMES[each]} saved`),
  ];
  return `${terminal.colors.bold("Traces flagged")}\n${table([heading(names, terminal), ...rows, row("any detector", (tally) => tally)])}`;
}

/** The detectors that flag a trace under either config. */
function firing(report: Backtest): string[] {
  const flags = (each?: DetectorTally): boolean => Object.values(each?.flagged ?? {}).some(Boolean);
  return report.detectors
    .filter((each, index) => flags(each) || flags(report.against?.detectors[index]))
    .map(({ type }) => type);
}

function renderGuard(report: Backtest, figure: Figure, terminal: Terminal): string {
  const outcomes = outcomesIn(report);
  const row = (name: string, read: (guard: GuardTally) => string): Cell[] => [
    name,
    ...outcomes.map((outcome) => figure(({ guard }) => read(guard[outcome]))),
  ];
  const total = (name: string, read: (used: Backtest["used"]["success"]) => string): Cell[] => [
    { text: name, paint: terminal.colors.dim },
    ...outcomes.map((outcome) => ({ text: read(report.used[outcome]), right: true, paint: terminal.colors.dim })),
  ];
  const rows = [
    heading(["", ...outcomes.map((outcome) => OUTCOME_NAMES[outcome])], terminal),
    ...VERDICTS.map((verdict) => row(`runs ${verdict}`, (guard) => formatCount(guard[verdict]))),
    total("  of all runs", ({ runs }) => formatCount(runs)),
    ...measuresIn(report).flatMap((measure) => [
      row(`${MEASURE_NAMES[measure]} after a stop`, ({ afterStop }) => amount(measure, afterStop)),
      total(`  of all ${MEASURE_NAMES[measure]}`, (used) => amount(measure, used)),
    ]),
  ];
  return `${terminal.colors.bold("What the guard would have done")}\n${table(rows)}`;
}

function namedTraces(title: string, rows: Cell[][], terminal: Terminal): string {
  const more =
    rows.length > MAX_NAMED_TRACES
      ? `\n  and ${formatCount(rows.length - MAX_NAMED_TRACES)} more: --format json lists them all.`
      : "";
  return `${terminal.colors.bold(title)}\n${table(rows.slice(0, MAX_NAMED_TRACES))}${more}`;
}

function renderFalseAlarms({ flaggedTraces }: Backtest, terminal: Terminal): string {
  const rows = flaggedTraces
    .filter(({ outcome }) => outcome === "success")
    .map((trace) => [traceTitle(trace), trace.verdict, trace.alarms.join(", ")]);
  return rows.length === 0 ? "" : namedTraces("Successful traces with an alarm", rows, terminal);
}

function renderDifferences(report: Backtest, terminal: Terminal): string {
  const byOutcome = groupBy(report.against?.differences ?? [], ({ outcome }) => outcome);
  if (byOutcome.size === 0) return "The two configs give every trace the same alarms and the same verdict.";
  const lists = outcomesIn(report).map((outcome) => {
    const rows = (byOutcome.get(outcome) ?? []).map(({ before, after, ...trace }) => {
      const lost = before.alarms.filter((type) => !after.alarms.includes(type)).map((type) => `-${type}`);
      const gained = after.alarms.filter((type) => !before.alarms.includes(type)).map((type) => `+${type}`);
      const verdict = before.verdict === after.verdict ? [] : [`(${before.verdict} → ${after.verdict})`];
      return [traceTitle(trace), [...lost, ...gained, ...verdict].join(" ")];
    });
    return (
      rows.length > 0 &&
      namedTraces(`Traces that differ, ${OUTCOME_NAMES[outcome]}: ${formatCount(rows.length)}`, rows, terminal)
    );
  });
  return lists.filter(Boolean).join("\n\n");
}
