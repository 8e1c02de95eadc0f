import { counted } from "../events/excerpt.js";
import { remember, slide } from "../facts/bounded.js";
import { lacksOutput, lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";

interface RedStreak {
  lowest?: number;
  lastAttempt?: number;
  firstStep: number;
  runs: number;
  /** The distinct ways in which the tests have failed since they were last green. */
  signatures?: string[];
  recent: { step: number; failures: number | null }[];
}

export const testThrashing = defineDetector({
  id: "test_thrashing",
  severity: "medium",
  summary: "The tests stay red in the same way",
  rule: "`maxRedRuns` red test runs of the same command, and none set a new lowest failure count or failed on something new. A green run, a new lowest count or a new failure starts again. Line numbers, ids, timings, order, and another wrong number in one assertion make no failure new.",
  advice: "The edits are not reaching the cause. Have the agent read the failure closely, or step in.",
  wrongWhen:
    "The agent works through one hard failure whose message does not change, or the suite has failures that are not its to fix. Raise `maxRedRuns`.",
  options: {
    maxRedRuns: { default: 5, min: 2, description: "How many red test runs with nothing new raise a finding." },
  },
  lacks: (coverage) => lacksResults(coverage) ?? lacksOutput(coverage),
  stateScope: "toolHistory",
  state: () => new Map<string, RedStreak>(),
  on: {
    checkFinished({ check, step, attempt, reverts, job }, { state, options, run, report }) {
      if (check.kind !== "test" || reverts === "surely") return;
      const earlier = state.get(check.key);
      if (check.passed) {
        state.delete(check.key);
        return;
      }
      const { failures, signature } = check;
      // A background job's end may be reported before its output, and only the output shows whether the failure is new.
      if ((job && signature === undefined) || (attempt !== undefined && attempt === earlier?.lastAttempt)) return;
      // Without its output, a run of the tests may have failed on something new.
      if (attempt !== undefined && failures === undefined && lacksOutput(run.coverage)) return;
      const { lowest, signatures = [] } = earlier ?? {};
      const isNewLow = failures !== undefined && lowest !== undefined && failures < lowest;
      const isNewFailure = signature !== undefined && signatures.length > 0 && !signatures.includes(signature);
      if (signature !== undefined && !signatures.includes(signature)) slide(signatures, signature, 20);
      const goesOn = earlier && !isNewLow && !isNewFailure;
      const streak: RedStreak = goesOn
        ? earlier
        : { lowest: isNewLow ? failures : lowest, firstStep: step, runs: 0, recent: [] };
      streak.signatures = signatures;
      streak.lowest ??= failures;
      streak.lastAttempt = attempt;
      remember(state, check.key, streak, 100);
      if (isNewLow) return;
      streak.runs++;
      slide(streak.recent, { step, failures: failures ?? null }, 20);
      if (streak.runs < options.maxRedRuns) return;

      const best = streak.lowest === undefined ? "" : `, and never had fewer than ${counted(streak.lowest, "failure")}`;
      const what = `The same tests were red ${streak.runs} times in a row${best}.`;
      report({
        subject: check.key,
        episode: streak.firstStep,
        steps: streak.recent.map((run) => run.step),
        count: streak.runs,
        description: what,
        evidence: {
          redRuns: streak.runs,
          lowest: streak.lowest,
          failureCounts: streak.recent.map((run) => run.failures),
        },
        nudge: `${what} Your edits are not reaching the cause. Read the failure closely and question your assumption before you edit again.`,
      });
    },
  },
});
