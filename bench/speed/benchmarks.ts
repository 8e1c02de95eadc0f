import { calls } from "./calls.js";
import { guardedCall } from "./guarded-call.js";
import { hook } from "./hook.js";
import { longRun } from "./long-run.js";
import type { Benchmark } from "./measure.js";
import { scanCorpus } from "./scan-corpus.js";
import { scanManyRuns, scanOneRun } from "./scan-large.js";
import { textRules } from "./text-rules.js";

/** In the order of the table. */
export const BENCHMARKS: readonly Benchmark[] = [
  guardedCall,
  calls,
  longRun,
  scanCorpus,
  scanManyRuns,
  scanOneRun,
  hook,
  textRules,
];
