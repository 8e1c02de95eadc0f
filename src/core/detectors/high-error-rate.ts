import type { HealthSettings } from "../config/settings.js";
import type { Cause } from "../events/finding.js";
import { slide } from "../facts/bounded.js";
import { FAILING, mainCause } from "./cause.js";
import { defineDetector } from "./detector.js";
import { isCounted, isFailed } from "./signal.js";

interface State {
  /** Whether each recent run failed. */
  window: boolean[];
  lastError?: string;
  /** Why the latest runs that failed did so. */
  causes?: (Cause | undefined)[];
}

export const highErrorRate = defineDetector({
  id: "high_error_rate",
  severity: "high",
  group: FAILING,
  summary: "Too many of the agent's recent runs failed",
  rule: "The window of the last `health.errorWindow` runs is full, and the share that failed reaches `health.errorRateThreshold`. It is judged on each failure and on the run that first fills the window. A stopped run is a failure; a cancelled one, one that a pause refused, and an attempt that will be retried, do not count.",
  advice: "Read the last errors: a dependency, a credential or a recent change is the usual cause.",
  wrongWhen: "Failing is a normal answer for this agent. End such runs as ok, or raise `health.errorRateThreshold`.",
  reads: ["health.errorWindow", "health.errorRateThreshold"],
  acrossRuns: {
    state: (): State => ({ window: [] }),
    on: {
      runEnded(run, { state, settings: { health }, report }) {
        if (!isCounted(run)) return;
        const wasFull = state.window.length >= health.errorWindow;
        slide(state.window, isFailed(run), health.errorWindow);
        state.causes ??= [];
        if (isFailed(run)) {
          state.lastError = run.error;
          slide(state.causes, run.cause, health.errorWindow);
        }
        if ((wasFull && !isFailed(run)) || state.window.length < health.errorWindow || !isTooHigh(state, health))
          return;
        const errorCount = state.window.filter(Boolean).length;
        report({
          cause: mainCause(state.causes.slice(-errorCount)),
          count: errorCount,
          description: `${errorCount} of the last ${health.errorWindow} runs failed.`,
          evidence: {
            errorRate: errorCount / health.errorWindow,
            errorCount,
            windowSize: health.errorWindow,
            threshold: health.errorRateThreshold,
            lastError: state.lastError,
          },
        });
      },
    },
    stillHolds: ({ state, settings }) => isTooHigh(state, settings.health),
  },
});

function isTooHigh({ window }: State, { errorWindow, errorRateThreshold }: HealthSettings): boolean {
  return window.slice(-errorWindow).filter(Boolean).length / errorWindow >= errorRateThreshold;
}
