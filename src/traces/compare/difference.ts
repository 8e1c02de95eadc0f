/// <reference path="./jstat.d.ts" />
import jStat from "jstat";
import { groupBy } from "../backtest/families.js";

/** One side's values of a measure. */
export interface Sample {
  mean: number;
  runs: number;
  /** How many independent observations the runs amount to, and the variance among those. */
  observations: number;
  variance: number;
}

/** Undefined without values. A group is one observation, which weighs as much as it has runs (a ratio estimator). */
export function sampleOf(values: readonly { value: number; group?: string }[]): Sample | undefined {
  if (values.length === 0) return undefined;
  const mean = jStat.mean(values.map(({ value }) => value));
  const given = [...groupBy(values, (each) => each.group ?? each).values()];
  // A session that holds every run is only a name for the whole set.
  const groups = given.length > 1 ? given : values.map((each) => [each]);
  const size = values.length / groups.length;
  const residuals = groups.map((group) => group.reduce((sum, { value }) => sum + value - mean, 0) / size);
  const variance = groups.length > 1 ? jStat.variance(residuals, true) : 0;
  return { mean, runs: values.length, observations: groups.length, variance };
}

/**
 * How far the true difference of the means may lie from the measured one, except with the chance `alpha`.
 * Undefined if the samples are so small that even the clearest difference comes about by chance more often than that.
 */
export function marginOfError(one: Sample, other: Sample, alpha: number): number | undefined {
  const [n, m] = [one.observations, other.observations];
  if (Math.min(n, m) < 2 || 2 * Math.exp(-jStat.combinationln(n + m, n)) > alpha) return undefined;
  // Where the sizes differ, Welch's test trusts a small sample that has missed the rare bad runs, and Student's test
  // overrates a single such run in it. The larger of their two errors is safe in both cases.
  const welch = one.variance / n + other.variance / m;
  const student = (((n - 1) * one.variance + (m - 1) * other.variance) / (n + m - 2)) * (1 / n + 1 / m);
  return jStat.studentt.inv(1 - alpha / 2, Math.min(n, m) - 1) * Math.sqrt(Math.max(welch, student));
}
