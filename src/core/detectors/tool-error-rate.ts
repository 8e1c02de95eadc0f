import type { Cause } from "../events/finding.js";
import { oldestFirst, type Ring, ringOf, turn } from "../facts/bounded.js";
import { FAILING, mainCause } from "./cause.js";
import { lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";
import { settleRun } from "./signal.js";

interface Options {
  threshold: number;
  window: number;
  minCalls: number;
}

interface WindowCall {
  failedTool?: string;
  cause?: Cause;
  /** Set only while the run is open, so that its calls can be removed if it is cancelled or retried. */
  run?: string;
  attempt: number;
}

interface State {
  calls: Ring<WindowCall>;
}

export const toolErrorRate = defineDetector<Options, undefined, State>({
  id: "tool_error_rate",
  severity: "medium",
  group: FAILING,
  summary: "Too many of the agent's recent tool calls failed",
  rule: "More than `threshold` of the last `window` tool calls failed, once there are `minCalls`. It is judged on each failure and on the call that first reaches `minCalls`. A tool's failures within one batch count once, and a red check is no failure.",
  advice: "See which tool fails most. It may be down, or its description may mislead the model.",
  wrongWhen:
    "The agent learns by trial, as when it reproduces a bug with a script that is meant to fail. Raise `threshold`.",
  options: {
    threshold: { default: 0.3, unit: "fraction", description: "A share of failed calls above this raises a finding." },
    window: { default: 100, min: 2, max: 10_000, description: "How many of the latest calls are judged." },
    minCalls: {
      default: 20,
      min: 1,
      max: 10_000,
      description: "How many calls the agent must have made before the rate is judged.",
    },
  },
  lacks: lacksResults,
  acrossRuns: {
    state: () => ({ calls: ringOf() }),
    on: {
      callFinished({ tool, failed, attempt, error, cause }, { state, options, run, report }) {
        const call = { failedTool: failed ? tool : undefined, cause, run, attempt };
        if (failed && isInBatch(state, call)) return;
        const hadEnough = hasEnough(state, options);
        turn(state.calls, call, options.window);
        if (hadEnough && !failed) return;
        const failures = countFailures(state);
        if (!isTooHigh(failures, state, options)) return;
        const windowSize = state.calls.entries.length;
        const causes = oldestFirst(state.calls)
          .filter((each) => each.failedTool !== undefined)
          .map((each) => each.cause);
        report({
          cause: mainCause(causes),
          count: failures,
          description: `${failures} of the last ${windowSize} tool calls failed.`,
          evidence: {
            errorRate: Math.round((failures / windowSize) * 1e4) / 1e4,
            errorCount: failures,
            windowSize,
            threshold: options.threshold,
            worstTool: worstTool(state),
            lastError: error,
          },
        });
      },
      runEnded: (summary, { state, run }) => settleRun(state.calls, run, summary),
    },
    stillHolds: ({ state, options }) => isTooHigh(countFailures(state), state, options),
  },
});

function hasEnough({ calls }: State, { minCalls, window }: Options): boolean {
  return calls.entries.length >= Math.min(minCalls, window);
}

function isInBatch({ calls }: State, { attempt, run, failedTool }: WindowCall): boolean {
  return calls.entries.some((call) => call.attempt === attempt && call.run === run && call.failedTool === failedTool);
}

function countFailures({ calls }: State): number {
  return calls.entries.filter((call) => call.failedTool !== undefined).length;
}

function isTooHigh(failures: number, state: State, options: Options): boolean {
  return hasEnough(state, options) && failures / state.calls.entries.length > options.threshold;
}

/** The tool that failed most often. On a tie, the one that failed first. */
function worstTool({ calls }: State): string | undefined {
  const counts = new Map<string, number>();
  for (const { failedTool } of oldestFirst(calls)) {
    if (failedTool !== undefined) counts.set(failedTool, (counts.get(failedTool) ?? 0) + 1);
  }
  return [...counts].sort(([, one], [, other]) => other - one)[0]?.[0];
}
