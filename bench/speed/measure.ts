/** A size or a duration, such as 28 µs. */
export interface Quantity {
  value: number;
  unit: string;
}

/** One line of the table. Its ratio is `measured` over `baseline`, so both have the same unit. */
export interface Row {
  what: string;
  measured: Quantity;
  baseline: Quantity & { what: string };
  /** The highest ratio that holds. A row without one only informs. */
  target?: number;
}

export interface Setting {
  /** The project's folder, with a current build in `dist/`. */
  root: string;
  /** The folder with `labels.csv`. Throws `Unavailable` when there is none. */
  corpus(): string;
  /** The folder with the transcripts of real sessions. Throws `Unavailable` when there is none. */
  sessions(): string;
  /** An empty folder, which is deleted when the benchmark ends. */
  scratch: string;
}

/** Each has a file in this folder, and a line in `benchmarks.ts`. */
export interface Benchmark {
  /** As it is typed after `npm run bench --`. */
  name: string;
  measure(setting: Setting): Promise<Row[]> | Row[];
}

/** Something that a benchmark needs is absent. The message says how to get it, and the other benchmarks still run. */
export class Unavailable extends Error {}

export function ratioOf({ measured, baseline }: Row): number {
  return measured.value / baseline.value;
}

/** A ratio that is no number misses its target. */
export function holds(row: Row): boolean {
  return row.target === undefined || ratioOf(row) <= row.target;
}

export function median(values: readonly number[]): number {
  return values.toSorted((one, other) => one - other)[values.length >> 1] ?? Number.NaN;
}

/** The items in their order in even rounds and reversed in odd ones, so that none always has the first turn. */
export function inTurn<Item>(items: readonly Item[], round: number): readonly Item[] {
  return round % 2 === 0 ? items : items.toReversed();
}

/** The CPU time of this process, which other programs disturb less than they do the time on the clock. */
export function cpuMicros(work: () => unknown): number {
  const start = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(start);
  return user + system;
}
