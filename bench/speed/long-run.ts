import { HealthMonitor, type Run } from "../../src/index.js";
import { type Benchmark, cpuMicros } from "./measure.js";

const EARLY = 1000;
const LATE = 100_000;
/** One call is too short to time, and a bounded window makes room only now and then. So the calls around it count. */
const STRETCH = 1000;
const ROUNDS = 100;
const WARM_UP_ROUNDS = 5;

type Round = Record<"early" | "late", number>;

/** An agent at work: it reads, edits and tests, and at times repeats itself or fails. */
function makeCall(run: Run, count: number): void {
  const path = `src/part-${count}.ts`;
  switch (count % 5) {
    case 0:
      run.toolCall("read_file", { path }).result(`export const part = ${count};\n`.repeat(30));
      break;
    case 1:
      run.toolCall("edit_file", { path, text: `export const part = ${count};` }).result(`Edited ${path}.`);
      break;
    case 2:
      run.toolCall("bash", { command: "npm test" }).result(`Tests: ${count} passed, ${count} total`, { exitCode: 0 });
      break;
    case 3:
      run.toolCall("search", { query: `part ${count % 1500}` }).result({ hits: [{ path, line: count }] });
      break;
    default:
      run.toolCall("fetch", { page: count }).result(count % 20 === 4 ? `Error: no page ${count}` : `Page ${count}`);
  }
}

/** A run that has made `calls` calls. The function that it gives makes the next stretch, and times one call of it. */
function runAfter(calls: number): () => number {
  let count = 0;
  const run = new HealthMonitor({ logger: null, autoTick: false, now: () => count * 1000 }).startRun();
  const goOn = (more: number): void => {
    for (const end = count + more; count < end; count++) makeCall(run, count);
    if (run.verdict.action === "stop") throw new Error("the guard stopped the run, so its calls would cost less");
  };
  goOn(calls);
  return () => cpuMicros(() => goOn(STRETCH)) / STRETCH;
}

export const longRun: Benchmark = {
  name: "long-run",
  measure() {
    // The long run comes first, so that the short ones do not pay for the compiler's warm-up.
    const late = runAfter(LATE - STRETCH / 2);
    const round = (): Round => ({ early: runAfter(EARLY - STRETCH / 2)(), late: late() });
    const rounds = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, round).slice(WARM_UP_ROUNDS);
    // About every other stretch meets a garbage collection, so a median would jump between two values.
    const mean = (side: keyof Round): number => rounds.reduce((sum, each) => sum + each[side], 0) / ROUNDS;
    return [
      {
        what: "The 100,000th call of a run",
        measured: { value: mean("late"), unit: "µs" },
        baseline: { what: "the 1,000th", value: mean("early"), unit: "µs" },
        target: 1.2,
      },
    ];
  },
};
