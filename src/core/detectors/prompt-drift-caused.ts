import { beforeCut } from "../events/cut-middle.js";
import { counted, excerpt } from "../events/excerpt.js";
import { withoutClock } from "../facts/text/prompt-clock.js";
import { promptFacts } from "../facts/text/text-facts.js";
import { defineDetector } from "./detector.js";

interface Prompt {
  key?: string;
  /** The start of the prompt, masked. */
  text: string;
  isCut: boolean;
}

interface State {
  prompt?: Prompt;
  change?: { run: string; step: number; position: number; added: string[]; removed: string[] };
}

/** A change past this length still raises a finding, but its lines are missing from the evidence. */
const KEPT_CHARS = 32_000;

export const promptDriftCaused = defineDetector({
  id: "prompt_drift_caused",
  severity: "medium",
  summary: "A decision came right after the system prompt changed",
  rule: "A `decision` comes within `window` events after the system prompt changed from the last one of this run or session, in more than white space or the current date and time. No adapter sends `decision` events, so it applies only where you record them.",
  advice: "Read the changed lines, and check that they were meant and who put them there.",
  wrongWhen:
    "Your agent rebuilds its prompt on purpose, with memory or state in it. Record only the fixed part as `prompt`.",
  options: {
    window: {
      default: 5,
      min: 1,
      description: "A decision counts only if it comes within this many events after the change.",
    },
  },
  // Only an agent's own code records decisions. A run without any has nothing that this rule could have missed.
  lacks: ({ hasDecisions, hasPrompt }) => (hasDecisions && !hasPrompt ? "no prompt events" : undefined),
  stateScope: "session",
  state: (): State => ({}),
  on: {
    prompt(event, { state, run }) {
      const { key } = promptFacts(event);
      const before = state.prompt;
      if (before !== undefined && before.key === key) return;
      const text = beforeCut(event.text).slice(0, KEPT_CHARS);
      state.prompt = { key, text, isCut: text.length < event.text.length };
      if (before === undefined) return;
      state.change = {
        run: run.id,
        step: run.step,
        position: run.position,
        added: linesOnlyIn(state.prompt, before),
        removed: linesOnlyIn(before, state.prompt),
      };
    },
    decision({ action }, { state, options, run, report }) {
      const { change } = state;
      if (change?.run !== run.id) return;
      state.change = undefined;
      if (run.position - change.position > options.window) return;
      const { added, removed } = change;
      const lines = ` (${counted(added.length, "line")} added, ${removed.length} removed)`;
      report({
        episode: change.step,
        steps: [change.step, run.step],
        description: `The decision "${excerpt(action, 80)}" came right after the system prompt changed${added.length + removed.length > 0 ? lines : ""}.`,
        evidence: { decision: action, added, removed },
      });
    },
  },
});

function linesOnlyIn(prompt: Prompt, other: Prompt): string[] {
  const known = new Set(other.text.split("\n").map(withoutClock));
  const lines = prompt.text.split("\n").filter((line) => line.trim() !== "");
  const isKnown = lines.map((line) => known.has(withoutClock(line)));
  // Lines after the last shared one may be in the part of the other prompt that was cut off.
  const compared = other.isCut ? lines.slice(0, isKnown.lastIndexOf(true) + 1) : lines;
  return compared
    .filter((_line, index) => !isKnown[index])
    .slice(0, 200)
    .map((line) => excerpt(line));
}
