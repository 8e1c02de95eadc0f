/** What one run has done, added up as its events go by. */
export type RunTotals = {
  calls: number;
  repeatedCalls: number;
  results: number;
  failedCalls: number;
  /** The calls and results whose length is known, and their characters. */
  args: number;
  argsChars: number;
  outputs: number;
  outputChars: number;
  outputTokens?: number;
  replyChars?: number;
};

interface Measure {
  name: string;
  /** A difference that means nothing, as when an id gains a digit. */
  trifle?: number;
  /** Undefined if the run did not record it. */
  of(run: RunTotals): number | undefined;
}

/** Durations are left out, because they follow the load on the model's provider as much as the agent. */
export const MEASURES: readonly Measure[] = [
  { name: "failed calls a run", of: (run) => (run.results === 0 && run.calls > 0 ? undefined : run.failedCalls) },
  { name: "calls a run", of: (run) => run.calls },
  { name: "repeated calls a run", of: (run) => run.repeatedCalls },
  { name: "different calls a run", of: (run) => run.calls - run.repeatedCalls },
  { name: "percent of calls that fail", of: (run) => average(100 * run.failedCalls, run.results) },
  { name: "characters in a call's arguments", trifle: 5, of: (run) => average(run.argsChars, run.args) },
  { name: "characters in a result", trifle: 5, of: (run) => average(run.outputChars, run.outputs) },
  { name: "characters in the reply", trifle: 5, of: (run) => run.replyChars },
  { name: "output tokens a run", trifle: 5, of: (run) => run.outputTokens },
];

export function emptyTotals(): RunTotals {
  return { calls: 0, repeatedCalls: 0, results: 0, failedCalls: 0, args: 0, argsChars: 0, outputs: 0, outputChars: 0 };
}

function average(sum: number, count: number): number | undefined {
  return count === 0 ? undefined : Math.round(sum / count);
}
