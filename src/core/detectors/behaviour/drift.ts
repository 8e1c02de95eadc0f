/** One side of a CUSUM: the evidence that a measure has moved one way, and over how many of the latest runs. */
export interface Drift {
  evidence: number;
  runs: number;
}

/** Half the shift, in standard deviations, that the test is quickest to find. */
const ALLOWANCE = 0.5;
/** Values this close count as equal, or an agent that always does the same would be reported for a trifle. */
const TOLERANCE = 0.1;

/**
 * A value's rank among earlier ones, scaled to a mean of 0 and a variance of at most 1. A rank needs no assumption
 * about the distribution, and lets no single run weigh much. A difference of at most `trifle` is a tie.
 */
export function rankScore(value: number, earlier: readonly number[], trifle: number): number {
  let lead = 0;
  for (const other of earlier) {
    if (Math.abs(value - other) > Math.max(trifle, TOLERANCE * value, TOLERANCE * other))
      lead += Math.sign(value - other);
  }
  return (Math.sqrt(3) * lead) / (earlier.length + 1);
}

/** A run without a score adds no evidence, but still counts among the runs since the drift began. */
export function addScore(drift: Drift, score: number | undefined): void {
  if (score !== undefined) drift.evidence = Math.max(0, drift.evidence + score - ALLOWANCE);
  drift.runs = drift.evidence === 0 ? 0 : drift.runs + 1;
}
