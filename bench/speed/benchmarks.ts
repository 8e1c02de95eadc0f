import { calls } from "./calls.js";
import { guardedCall } from "./guarded-call.js";
import { hook } from "./hook.js";
import { longRun } from "./long-run.js";
import type { Benchmark } from "./measure.js";
import { python } from "./python.js";
import { scanManyRuns, scanOneRun } from "./scan-large.js";
import { scanCorpus, scanSessions } from "./scan-parsing.js";
import { scanThreads } from "./scan-threads.js";
import { textRules } from "./text-rules.js";

/** In the order of the table. */
export const BENCHMARKS: readonly Benchmark[] = [
  guardedCall,
  calls,
  longRun,
  scanSessions,
  scanThreads,
  scanCorpus,
  scanManyRuns,
  scanOneRun,
  hook,
  python,
  textRules,
];
