import { hook } from "./hook.js";
import type { Benchmark } from "./measure.js";
import { scanCorpus } from "./scan-corpus.js";
import { scanManyRuns, scanOneRun } from "./scan-large.js";

/** In the order of the table. */
export const BENCHMARKS: readonly Benchmark[] = [scanCorpus, scanManyRuns, scanOneRun, hook];
