import type { Benchmark } from "./measure.js";

/** In the order of the table. */
export const BENCHMARKS: readonly Benchmark[] = [];
