import { excerpt } from "../events/excerpt.js";
import { findRepetition } from "../facts/text/text-repetition.js";
import { type DetectorReport, defineDetector } from "./detector.js";

interface State {
  /** Responses in a row with one text and no call between them. */
  monologue?: { key: string; count: number; firstStep: number };
}

export const textLoop = defineDetector({
  id: "text_loop",
  severity: "medium",
  summary: "The model's text or reasoning repeats one passage many times",
  rule: "A passage of prose stands `minRepeats` times back to back over 200 characters or more of one response or reply, or is the whole of that many responses in a row with no call between. Tables, lists, code, data and logs are no loops.",
  advice:
    "The model has degenerated. Retry with a shorter context, a higher temperature or a repetition penalty, and cap its output tokens.",
  wrongWhen: "Repeating a text is the task, as in lyrics or filler text. Raise `minRepeats` for that agent.",
  options: { minRepeats: { default: 8, min: 3, description: "How many repeats of one passage raise a finding." } },
  lacks: (coverage) => (coverage.hasModelText ? undefined : "no model text was recorded"),
  stateScope: "toolHistory",
  state: (): State => ({}),
  on: {
    modelResponded({ repeats = 0, passage = "", key, hasWords, opening }, { state, options, run, report }) {
      if (repeats >= options.minRepeats) report(describe(passage, repeats, run.step));
      if (key === undefined) {
        if (hasWords) state.monologue = undefined;
        return;
      }
      if (state.monologue?.key !== key) state.monologue = { key, count: 0, firstStep: run.step };
      const count = ++state.monologue.count;
      if (count >= options.minRepeats) report(describe(opening(), count, state.monologue.firstStep));
    },
    callStarted(_call, { state }) {
      state.monologue = undefined;
    },
    run_end({ reply = "" }, { options, run, report }) {
      // The reply usually repeats the last response, which must not be reported twice.
      const found = run.findings.some(({ type }) => type === "text_loop") ? undefined : findRepetition(reply);
      if (found && found.repeats >= options.minRepeats)
        report(describe(excerpt(found.passage), found.repeats, run.step));
    },
  },
});

function describe(passage: string, repeats: number, episode: number): DetectorReport {
  return {
    episode,
    count: repeats,
    description: `The model repeated one passage ${repeats} times: "${excerpt(passage, 80)}"`,
    evidence: { passage, repeats },
    nudge: `You have repeated the same passage ${repeats} times. Stop, and take the next concrete step or give your answer.`,
  };
}
