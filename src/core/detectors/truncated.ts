import { defineDetector } from "./detector.js";

interface CutOff {
  step: number;
  finishReason?: string;
  outputTokens?: number;
  maxTokens?: number;
}

const OUTPUT_LIMIT = /(?:^|\.)(?:(?:model_)?length|max[-_ ]?(?:output|completion)?[-_ ]?tokens?|token_limit)$/i;
const UNKNOWN_REASON = /^(?:|unknown|other)$|unspecified$/i;

export const truncated = defineDetector({
  id: "truncated",
  severity: "medium",
  summary: "The run ended on a response that was cut off",
  rule: "The run's last model response hit the output limit: by its finish reason, or, without one, by using all of `maxTokens`. It is judged when the run ends, unless it was cancelled.",
  advice: "The answer is incomplete. Raise the output limit, or have the agent go on after a cut-off response.",
  wrongWhen: "The limit is low on purpose, as for a one-token classifier. Switch the detector off for that agent.",
  lacks: (coverage) => (coverage.hasFinishReason ? undefined : "no finish reasons were recorded"),
  state: (): { last?: CutOff } => ({}),
  on: {
    modelResponded({ finishReason, outputTokens, maxTokens }, { state, run }) {
      const usedAll =
        outputTokens !== undefined && maxTokens !== undefined && maxTokens > 0 && outputTokens >= maxTokens;
      const hitLimit = UNKNOWN_REASON.test(finishReason ?? "") ? usedAll : OUTPUT_LIMIT.test(finishReason ?? "");
      state.last = hitLimit ? { step: run.step, finishReason, outputTokens, maxTokens } : undefined;
    },
    run_end({ status }, { state, report }) {
      if (state.last === undefined || status === "cancelled") return;
      const { step, ...evidence } = state.last;
      report({
        steps: [step],
        description: "The run's last model response was cut off at the output limit.",
        evidence,
      });
    },
  },
});
