import { excerpt } from "../events/excerpt.js";
import { hashJson } from "../facts/hash.js";
import { responseFacts } from "../facts/text-facts.js";
import { findRepetition } from "../facts/text-repetition.js";
import { defineDetector, type Report } from "./detector.js";

interface State {
  /** Responses in a row with one text and no call between them. */
  monologue?: { text: string; count: number; firstStep: number };
  hasResponses: boolean;
}

export const textLoop = defineDetector({
  id: "text_loop",
  severity: "medium",
  summary: "The model's text or reasoning repeats one passage many times",
  rule: "A passage of prose stands `minRepeats` times back to back in one response, or is the whole of that many responses in a row with no call between. Tables, lists and code are no loops.",
  advice:
    "The model has degenerated. Retry with a shorter context, a higher temperature or a repetition penalty, and cap its output tokens.",
  wrongWhen: "Repeating a text is the task, as in lyrics or filler text. Raise `minRepeats` for that agent.",
  options: { minRepeats: { default: 8, min: 3, description: "Rounds of a passage that make a finding." } },
  lacks: (coverage) => (coverage.hasModelText ? undefined : "no model text was recorded"),
  stateScope: "toolHistory",
  state: (): State => ({ hasResponses: false }),
  on: {
    model_response(event, { state, options, run, report }) {
      const { repeats = 0, passage = "" } = responseFacts(event);
      if (repeats >= options.minRepeats) report(describe(passage, repeats, run.step));
      const said = event.text?.trim() || event.reasoning?.trim();
      if (!said) return;
      state.hasResponses = true;
      // A long text is told from another by its length and its two ends, which costs the same at any size.
      const text = hashJson([said.length, said.slice(0, 60), said.slice(-60)]);
      if (state.monologue?.text !== text) state.monologue = { text, count: 0, firstStep: run.step };
      const count = ++state.monologue.count;
      if (count >= options.minRepeats) report(describe(excerpt(said), count, state.monologue.firstStep));
    },
    callStarted(_call, { state }) {
      state.monologue = undefined;
    },
    run_end({ reply }, { state, options, run, report }) {
      // Where responses are recorded, the reply is one of them and has been judged.
      const found = state.hasResponses ? undefined : findRepetition(reply ?? "");
      if (found && found.repeats >= options.minRepeats)
        report(describe(excerpt(found.passage), found.repeats, run.step));
    },
  },
});

function describe(passage: string, repeats: number, episode: number): Report {
  return {
    episode,
    count: repeats,
    description: `The model repeated one passage ${repeats} times: "${excerpt(passage, 80)}"`,
    evidence: { passage, repeats },
    nudge: `You have repeated the same passage ${repeats} times. Stop, and take the next concrete step or give your answer.`,
  };
}
