import { counted } from "../../core/events/excerpt.js";
import { type ComparedMeasure, type Comparison, type Contributor, ENOUGH_RUNS } from "../compare/comparison.js";
import type { Unit } from "../compare/measures.js";
import { formatCount, formatElapsed } from "./quantities.js";

/** A comparison in words and cells of plain text, for the terminal and for Markdown alike. */
export interface WordedComparison {
  headline: string;
  explanation: string;
  /** The first row of each is its head. */
  tables: string[][][];
  note: string;
}

const HEADLINES: Record<Comparison["verdict"], string> = {
  worse: "Worse",
  better: "Better",
  noClearChange: "No clear change",
  tooFewRuns: "Too few runs to tell",
};

const NO_OUTCOMES = " Without outcomes on both sides, this shows how the agent works, and not whether it is right.";

export function wordComparison(comparison: Comparison): WordedComparison {
  const { verdict, runs, measures, contributors } = comparison;
  const hasOutcomes = measures.some(({ concern, change }) => concern === "outcome" && change !== null);
  const parts = (title: string, unit: Unit, rows: Contributor[]): string[][] => [
    [title, "before", "after", "change"],
    ...rows.map(({ name, before, after }) => [
      name,
      amount(before, unit),
      amount(after, unit),
      change(after - before, unit),
    ]),
  ];
  const tables = [
    [["", "before", "after", "change", "likely between", ""], ...measures.map((measure) => measureRow(measure, runs))],
    parts("Failed calls a run, by tool", "number", contributors.failedCalls),
    parts("Calls a run, by tool", "number", contributors.calls),
    parts("Runs affected, by incident", "share", contributors.incidents),
  ];
  return {
    headline: HEADLINES[verdict],
    explanation: explain(comparison),
    tables: tables.filter((rows) => rows.length > 1),
    note: `${counted(runs.before, "run")} before, ${formatCount(runs.after)} after. The ranges hold together with 95% confidence.${hasOutcomes ? "" : NO_OUTCOMES}`,
  };
}

function explain({ verdict, decidedBy, measures, runs, observations }: Comparison): string {
  if (verdict === "noClearChange")
    return "Any change is slight or within chance. The ranges show how large one could still be.";
  if (verdict === "tooFewRuns") {
    const isGrouped = observations.before + observations.after < runs.before + runs.after;
    const unit = isGrouped ? "sessions, since the runs of one session count as one" : "runs";
    return `There are ${observations.before} and ${observations.after} ${unit}. Give each side at least ${ENOUGH_RUNS}.`;
  }
  const list = (chosen: ComparedMeasure[]): string =>
    chosen
      .map(({ name, before, after, unit }) => `${name}: ${amount(before, unit)}, now ${amount(after, unit)}`)
      .join("; ");
  const outweighed = verdict === "better" ? measures.filter((measure) => measure.verdict === "worse") : [];
  const reasons = `Decided by ${list(measures.filter(({ id }) => decidedBy.includes(id)))}.`;
  return outweighed.length > 0 ? `${reasons} That outweighs ${list(outweighed)}.` : reasons;
}

function measureRow(measure: ComparedMeasure, total: Comparison["runs"]): string[] {
  const { name, unit, runs, interval } = measure;
  const side = (key: "before" | "after"): string => {
    const isPartial = runs[key] > 0 && runs[key] < total[key];
    return amount(measure[key], unit) + (isPartial ? ` (of ${counted(runs[key], "run")})` : "");
  };
  const range = interval?.map((end) => change(end, unit)).join(" and ") ?? "";
  return [
    measure.isEstimate ? `${name} (estimate)` : name,
    side("before"),
    side("after"),
    measure.change === null ? "" : change(measure.change, unit),
    range,
    measure.verdict ?? "",
  ];
}

function amount(value: number | null, unit: Unit): string {
  if (value === null) return "unknown";
  if (unit === "share") return `${Number((value * 100).toFixed(1))}%`;
  if (unit === "seconds" && value >= 60) return formatElapsed(value * 1000);
  const digits = value.toLocaleString(
    "en-US",
    value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
  return { number: digits, usd: `$${digits}`, seconds: `${digits}s` }[unit];
}

/** A change of a share is given in percentage points. */
function change(value: number, unit: Unit): string {
  const size = Number(Math.abs(value).toFixed(9));
  if (size === 0) return "0";
  return (value > 0 ? "+" : "-") + amount(size, unit).replace("%", " pts");
}
