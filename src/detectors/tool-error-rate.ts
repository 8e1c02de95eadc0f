import { slide } from "../facts/bounded.js";
import { lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";
import { isWithdrawn } from "./signal.js";

interface Options {
  threshold: number;
  window: number;
  minCalls: number;
}

interface State {
  /** `run` is kept only while the run is open: its calls leave again if it is cancelled or retried. */
  calls: { failedTool?: string; run?: string; attempt: number }[];
}

export const toolErrorRate = defineDetector<Options, undefined, State>({
  id: "tool_error_rate",
  severity: "medium",
  summary: "Too many of the agent's recent tool calls failed",
  rule: "More than `threshold` of the last `window` tool calls failed, once there are `minCalls`. It is judged on each failure and on the call that first reaches `minCalls`. A tool's failures within one batch count once, and a red check is no failure.",
  advice: "See which tool fails most. It may be down, or its description may mislead the model.",
  wrongWhen:
    "The agent learns by trial, as when it reproduces a bug with a script that is meant to fail. Raise `threshold`.",
  options: {
    threshold: { default: 0.3, unit: "fraction", description: "The share of failed calls that is still fine." },
    window: { default: 100, min: 2, max: 10_000, description: "Recent calls that are judged." },
    minCalls: { default: 20, min: 1, max: 10_000, description: "Calls needed before it judges." },
  },
  lacks: lacksResults,
  acrossRuns: {
    state: () => ({ calls: [] }),
    on: {
      callFinished({ tool, failed, attempt, error }, { state, options, run, report }) {
        const { calls } = state;
        if (failed && calls.some((call) => call.attempt === attempt && call.run === run && call.failedTool === tool))
          return;
        const hadEnough = hasEnough(state, options);
        slide(calls, { failedTool: failed ? tool : undefined, run, attempt }, options.window);
        if ((hadEnough && !failed) || !isTooHigh(state, options)) return;
        const failedTools = calls.flatMap((call) => call.failedTool ?? []);
        report({
          count: failedTools.length,
          description: `${failedTools.length} of the last ${calls.length} tool calls failed.`,
          evidence: {
            errorRate: Math.round((failedTools.length / calls.length) * 1e4) / 1e4,
            errorCount: failedTools.length,
            windowSize: calls.length,
            threshold: options.threshold,
            worstTool: mostFrequent(failedTools),
            lastError: error,
          },
        });
      },
      runEnded(summary, { state, run }) {
        if (isWithdrawn(summary)) state.calls = state.calls.filter((call) => call.run !== run);
        for (const call of state.calls) if (call.run === run) call.run = undefined;
      },
    },
    stillHolds: ({ state, options }) => isTooHigh(state, options),
  },
});

function hasEnough({ calls }: State, { minCalls, window }: Options): boolean {
  return calls.length >= Math.min(minCalls, window);
}

function isTooHigh(state: State, options: Options): boolean {
  let failures = 0;
  for (const call of state.calls) if (call.failedTool !== undefined) failures++;
  return hasEnough(state, options) && failures / state.calls.length > options.threshold;
}

function mostFrequent(tools: readonly string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const tool of tools) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return [...counts].sort(([, one], [, other]) => other - one)[0]?.[0];
}
