import { excerpt } from "../events/excerpt.js";
import { errorPattern } from "../facts/results/error-pattern.js";
import { withheldPattern } from "../facts/results/result-facts.js";
import { FAILING } from "./cause.js";
import { defineDetector } from "./detector.js";

interface State {
  errors: number;
  firstStep: number;
}

function calm(_input: unknown, { state }: { state: State }): void {
  state.errors = 0;
}

export const errorStorm = defineDetector({
  id: "error_storm",
  severity: "medium",
  group: FAILING,
  summary: "Request after request to the model fails",
  rule: "`minErrors` `error` events come with no model response, call or compaction between them.",
  advice: "Check the provider's status, your quota and your key. Limit the retries, or fall back to another model.",
  wrongWhen: "The agent is meant to wait out an outage, or records other things as `error`. Raise `minErrors`.",
  options: { minErrors: { default: 10, min: 2, description: "How many errors in a row raise a finding." } },
  state: (): State => ({ errors: 0, firstStep: 0 }),
  on: {
    error({ message, facts }, { state, options, run, report }) {
      if (++state.errors === 1) state.firstStep = run.step;
      if (state.errors < options.minErrors) return;
      const error = excerpt(message);
      report({
        cause: { error: withheldPattern({ error: message, facts }) ?? errorPattern(error) },
        episode: state.firstStep,
        steps: [state.firstStep, run.step],
        count: state.errors,
        description: `${state.errors} errors came in a row with no answer from the model: ${error}`,
        evidence: { errors: state.errors, error },
      });
    },
    modelResponded({ finishReason }, { state }) {
      if (finishReason !== "error") state.errors = 0;
    },
    callStarted: calm,
    compaction: calm,
  },
});
