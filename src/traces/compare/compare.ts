import type { ComparedRun } from "./compared-run.js";
import { type ComparedMeasure, type Comparison, ENOUGH_RUNS } from "./comparison.js";
import { contributors } from "./contributors.js";
import { marginOfError, type Sample, sampleOf } from "./difference.js";
import { CONCERNS, type Measure, measuresFor } from "./measures.js";

const ALPHA = 0.05;
/** With many runs any change of effort is beyond chance, even that of a busier machine. */
const SLIGHT_EFFORT = 0.1;

/** Says whether the runs `after` a change are worse than those `before` it. */
export function compare(before: readonly ComparedRun[], after: readonly ComparedRun[]): Comparison {
  const sampled = measuresFor([...before, ...after]).map((measure) => ({
    measure,
    sides: [sampleIn(before, measure.of), sampleIn(after, measure.of)] as const,
  }));
  // The tests share the allowed chance of a false result (Bonferroni).
  const alpha = ALPHA / sampled.filter(({ sides }) => varies(...sides)).length;
  const measures = sampled.map(({ measure, sides }) => compareMeasure(measure, ...sides, alpha));
  const cost = measures.find(({ unit }) => unit === "usd");
  if (cost && [...before, ...after].some((run) => run.costIsEstimate)) cost.isEstimate = true;
  const observationsIn = (runs: readonly ComparedRun[]): number => sampleIn(runs, () => 0)?.observations ?? 0;
  const observations = { before: observationsIn(before), after: observationsIn(after) };
  const undecided = Math.min(observations.before, observations.after) < ENOUGH_RUNS ? "tooFewRuns" : "noClearChange";
  return {
    ...(decide(measures) ?? { verdict: undecided, decidedBy: [] }),
    runs: { before: before.length, after: after.length },
    observations,
    measures,
    contributors: contributors(before, after),
  };
}

function sampleIn(runs: readonly ComparedRun[], of: Measure["of"]): Sample | undefined {
  const values = runs.map((run) => ({ value: Number(of(run)), group: run.group }));
  return sampleOf(values.filter(({ value }) => Number.isFinite(value)));
}

function varies(before: Sample | undefined, after: Sample | undefined): boolean {
  return !!before && !!after && (before.mean !== after.mean || before.variance + after.variance > 0);
}

function compareMeasure(
  { of, ...measure }: Measure,
  before: Sample | undefined,
  after: Sample | undefined,
  alpha: number,
): ComparedMeasure {
  const runs = { before: before?.runs ?? 0, after: after?.runs ?? 0 };
  const row = {
    ...measure,
    before: before?.mean ?? null,
    after: after?.mean ?? null,
    runs,
    change: null,
    interval: null,
  };
  if (!before || !after) return row;
  const change = after.mean - before.mean;
  const margin = varies(before, after) ? marginOfError(before, after, alpha) : undefined;
  if (margin === undefined) return { ...row, change };
  const limit = measure.unit === "share" ? 1 : Infinity;
  const interval: [number, number] = [Math.max(-limit, change - margin), Math.min(limit, change + margin)];
  const tested = { ...row, change, interval };
  // Equal values can have means that differ by a rounding error.
  if (Math.abs(change) <= margin + 1e-9 * before.mean) return tested;
  if (measure.concern === "effort" && Math.abs(change) <= SLIGHT_EFFORT * before.mean)
    return { ...tested, verdict: "slight" };
  return { ...tested, verdict: change > 0 === (measure.concern === "outcome") ? "better" : "worse" };
}

/** The weightiest concern in which anything changed decides, and there a turn for the worse counts first. */
function decide(measures: readonly ComparedMeasure[]): Pick<Comparison, "verdict" | "decidedBy"> | undefined {
  for (const concern of CONCERNS) {
    for (const verdict of ["worse", "better"] as const) {
      const deciding = measures.filter((measure) => measure.concern === concern && measure.verdict === verdict);
      if (deciding.length > 0) return { verdict, decidedBy: deciding.map(({ id }) => id) };
    }
  }
  return undefined;
}
