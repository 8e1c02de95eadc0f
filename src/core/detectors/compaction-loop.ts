import { slide } from "../facts/bounded.js";
import { isWork } from "../facts/finished-call.js";
import { defineDetector } from "./detector.js";

interface State {
  /** The compactions since the last work. */
  idle?: { count: number; firstStep: number; unreportedSteps: number[] };
}

const MAX_STEPS = 100;

export const compactionLoop = defineDetector({
  id: "compaction_loop",
  severity: "medium",
  summary: "The context is compacted again and again, with no work between",
  rule: "A run is compacted `minCompactions` times with no work and no message from a person between. Work is a call with a new result, so reading the same file again is none. In a run without calls, a long text is work too.",
  advice: "Something fills the context at once: a huge file, prompt or list of tools. Make it smaller.",
  wrongWhen: "Your code records each stage of one compaction as an event. Record only the last.",
  options: {
    minCompactions: { default: 3, min: 2, description: "How many compactions without work raise a finding." },
  },
  stateScope: "toolHistory",
  state: (): State => ({}),
  on: {
    compaction(_event, { state, options, run, report }) {
      state.idle ??= { count: 0, firstStep: run.step, unreportedSteps: [] };
      const { idle } = state;
      slide(idle.unreportedSteps, run.step, MAX_STEPS);
      if (++idle.count < options.minCompactions) return;
      const what = `The context was compacted ${idle.count} times with no new work in between.`;
      report({
        episode: idle.firstStep,
        steps: idle.unreportedSteps.splice(0),
        count: idle.count,
        description: what,
        evidence: { compactions: idle.count },
        nudge: `${what} Do not load the same content again. Read it in small parts, or tell the user that it does not fit.`,
      });
    },
    callFinished(finished, { state }) {
      if (state.idle && isWork(finished)) state.idle = undefined;
    },
    modelResponded({ isLong }, { state, run }) {
      // Among calls, a long text may be the summary itself.
      if (isLong && !run.coverage.hasCalls) state.idle = undefined;
    },
  },
});
