import { oldestFirst, type Ring, ringOf, turn } from "../facts/bounded.js";
import { lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";
import { isWithdrawn } from "./signal.js";

interface Options {
  threshold: number;
  window: number;
  minCalls: number;
}

interface WindowCall {
  failedTool?: string;
  /** Kept only while the run is open: its calls leave again if it is cancelled or retried. */
  run?: string;
  attempt: number;
}

interface State {
  calls: Ring<WindowCall>;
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
    state: () => ({ calls: ringOf() }),
    on: {
      callFinished({ tool, failed, attempt, error }, { state, options, run, report }) {
        const isInBatch = (call: WindowCall): boolean =>
          call.attempt === attempt && call.run === run && call.failedTool === tool;
        if (failed && state.calls.entries.some(isInBatch)) return;
        const hadEnough = hasEnough(state, options);
        turn(state.calls, { failedTool: failed ? tool : undefined, run, attempt }, options.window);
        if ((hadEnough && !failed) || !isTooHigh(state, options)) return;
        const calls = oldestFirst(state.calls);
        const failedTools: string[] = [];
        for (const { failedTool } of calls) if (failedTool !== undefined) failedTools.push(failedTool);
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
        if (isWithdrawn(summary)) state.calls = ringOf(oldestFirst(state.calls).filter((call) => call.run !== run));
        for (const call of state.calls.entries) if (call.run === run) call.run = undefined;
      },
    },
    stillHolds: ({ state, options }) => isTooHigh(state, options),
  },
});

function hasEnough({ calls }: State, { minCalls, window }: Options): boolean {
  return calls.entries.length >= Math.min(minCalls, window);
}

function isTooHigh(state: State, options: Options): boolean {
  let failures = 0;
  for (const call of state.calls.entries) if (call.failedTool !== undefined) failures++;
  return hasEnough(state, options) && failures / state.calls.entries.length > options.threshold;
}

/** Of several that are as frequent, the one that came first. */
function mostFrequent(tools: readonly string[]): string | undefined {
  const tallies: { tool: string; count: number }[] = [];
  for (const tool of tools) {
    const tally = tallies.find((each) => each.tool === tool);
    if (tally) tally.count++;
    else tallies.push({ tool, count: 1 });
  }
  return tallies.reduce((most, tally) => (tally.count > (most?.count ?? 0) ? tally : most), tallies[0])?.tool;
}
