import { slide } from "../../facts/bounded.js";
import { addScore, type Drift, rankScore } from "./drift.js";
import { MEASURES } from "./measures.js";

/** What a run was made with. The prompt is given by its hash. */
export type Setup = Partial<Record<"version" | "model" | "prompt", string>>;

export interface Sample extends Setup {
  run?: string;
  time?: number;
  /** In the order of `MEASURES`. */
  values: (number | null)[];
}

/** An agent's latest sampled runs, and how each measure is drifting away from them. */
export interface Baseline {
  samples: Sample[];
  drifts: { up: Drift; down: Drift }[];
}

export interface Shift {
  before: Sample[];
  since: Sample[];
  /** The means of the measures that moved, the surest first. */
  moved: { measure: string; before: number; now: number }[];
}

export const MAX_SAMPLES = 200;

export function baselineOf(samples: Sample[]): Baseline {
  return { samples, drifts: MEASURES.map(() => ({ up: { evidence: 0, runs: 0 }, down: { evidence: 0, runs: 0 } })) };
}

export function addSample({ samples, drifts }: Baseline, sample: Sample, minRuns: number): void {
  for (const [index, { up, down }] of drifts.entries()) {
    const value = sample.values[index] ?? null;
    const trifle = MEASURES[index]?.trifle ?? 0;
    const earlier = value === null ? [] : valuesOf(samples, index);
    const score = value === null || earlier.length < minRuns ? undefined : rankScore(value, earlier, trifle);
    addScore(up, score);
    addScore(down, score && -score);
  }
  slide(samples, sample, MAX_SAMPLES);
}

/** The shift, once a measure's evidence has passed `threshold`. Measures that are halfway there are named with it. */
export function shiftIn({ samples, drifts }: Baseline, threshold: number): Shift | undefined {
  const [surest, ...others] = drifts
    .map(({ up, down }, index) => ({ index, ...(up.evidence > down.evidence ? up : down) }))
    .filter(({ evidence }) => evidence > threshold / 2)
    .sort((one, other) => other.evidence - one.evidence);
  if (surest === undefined || surest.evidence <= threshold) return undefined;
  const runs = Math.min(surest.runs, MAX_SAMPLES / 2);
  const [before, since] = [samples.slice(0, -runs), samples.slice(-runs)];
  const moved = [surest, ...others]
    .map(({ index }) => ({
      measure: MEASURES[index]?.name ?? "",
      before: meanOf(before, index),
      now: meanOf(since, index),
    }))
    .filter((each) => Number.isFinite(each.before + each.now))
    // Where no call repeats, two measures count the same thing.
    .filter((each, at, all) => at === all.findIndex(({ before, now }) => before === each.before && now === each.now));
  return moved.length === 0 ? undefined : { before, since, moved };
}

/** What at least half of the runs since the shift were made with, and few of those before it. */
export function newSetup({ before, since }: Shift): Setup {
  const setup: Setup = {};
  for (const part of ["version", "model", "prompt"] as const) {
    const share = (samples: Sample[], value: string | undefined): number =>
      samples.filter((sample) => sample[part] === value).length / samples.length;
    const value = since.find((sample) => share(since, sample[part]) >= 0.5)?.[part];
    if (value !== undefined && share(before, value) < 0.25) setup[part] = value;
  }
  return setup;
}

function valuesOf(samples: readonly Sample[], index: number): number[] {
  return samples.map(({ values }) => values[index]).filter((value) => typeof value === "number");
}

/** Rounded to two significant digits, or to a whole number. */
function meanOf(samples: readonly Sample[], index: number): number {
  const values = valuesOf(samples, index);
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return mean >= 10 ? Math.round(mean) : Number(mean.toPrecision(2));
}
