import { describeCall } from "../facts/call.js";
import { isInterlude } from "../facts/waiting.js";
import { TRY_SOMETHING_ELSE } from "./call-sequence.js";
import { FAILING } from "./cause.js";
import { lacksArgumentsOrOutput, lacksResults } from "./coverage.js";
import { defineDetector, type RunView } from "./detector.js";

interface Streak {
  firstStep: number;
  subject: string;
  calls: number;
  attempts: number;
  lastAttempt: number;
  /** Whether any of the calls was repeated although nothing had changed since it was last made. */
  isPointless: boolean;
  unreportedSteps: number[];
}

export const noProgress = defineDetector({
  id: "no_progress",
  severity: "medium",
  group: FAILING,
  summary: "Nothing but calls that were made before, with nothing new in their results",
  rule: "`minRepeats` or more calls in a row, think calls, sleeps and moves aside, each repeat an earlier call of the run and get the same result, in a cycle of any length and order. It is silent about calls that `stuck` or `loop` explain, and when every one of them follows a change or a compaction: that is checking one's work.",
  advice: "The agent has lost track of what it knows. Give it a smaller task, or a place to keep notes.",
  wrongWhen: "The agent reads several files again on purpose, as for a last review. Raise `minRepeats`.",
  options: { minRepeats: { default: 3, min: 2, description: "How many repeated calls in a row raise a finding." } },
  lacks: (coverage) => lacksArgumentsOrOutput(coverage) ?? lacksResults(coverage),
  stateScope: "toolHistory",
  state: (): { streak?: Streak } => ({}),
  on: {
    callFinished(finished, { state, options, run, report }) {
      const { call, repeated, afterChange, waiting, result } = finished;
      if (call.facts.kind === "think" || isInterlude(finished)) return;
      if (!repeated || call.exempt || waiting === "patient" || isExplained(run, call.step)) {
        state.streak = undefined;
        return;
      }
      state.streak ??= {
        firstStep: call.step,
        subject: call.facts.key ?? "",
        calls: 0,
        attempts: 0,
        lastAttempt: 0,
        isPointless: false,
        unreportedSteps: [],
      };
      const { streak } = state;
      streak.calls++;
      streak.isPointless ||= !afterChange;
      if (call.attempt !== streak.lastAttempt) streak.attempts++;
      streak.lastAttempt = call.attempt;
      if (streak.unreportedSteps.length < 100) streak.unreportedSteps.push(call.step);
      if (streak.attempts < options.minRepeats || !streak.isPointless) return;

      const latest = describeCall(call);
      const repeats = `${streak.calls} calls in a row only repeated earlier ones and got the same results; the last was ${latest}.`;
      report({
        subject: streak.subject,
        cause: { tool: call.tool, error: result.pattern },
        episode: streak.firstStep,
        steps: streak.unreportedSteps.splice(0),
        count: streak.calls,
        description: repeats,
        evidence: { repeatedCalls: streak.calls, lastCall: latest.slice(1, -1), error: result.error },
        nudge: `Your last ${repeats}${result.error ? ` It failed with: ${result.error}` : ""}\n${TRY_SOMETHING_ELSE}`,
      });
    },
  },
});

function isExplained(run: RunView, step: number): boolean {
  return run.findings.some(({ type, steps }) => (type === "stuck" || type === "loop") && steps.at(-1) === step);
}
