import { counted } from "../events/excerpt.js";
import { remember, slide } from "../facts/bounded.js";
import { lacksResults } from "./coverage.js";
import { defineDetector } from "./detector.js";

interface RedStreak {
  lowest?: number;
  lastAttempt?: number;
  firstStep: number;
  runs: number;
  recent: { step: number; failures: number | null }[];
}

export const testThrashing = defineDetector({
  id: "test_thrashing",
  severity: "medium",
  summary: "The tests stay red, and the failures do not get fewer",
  rule: "`maxRedRuns` red test runs of the same command, and none set a new lowest failure count. A green run, or a new lowest count, starts again.",
  advice: "The edits are not reaching the cause. Have the agent read the failure closely, or step in.",
  wrongWhen:
    "The agent works through one hard failure in small steps, or the suite has failures that are not its to fix. Raise `maxRedRuns`.",
  options: { maxRedRuns: { default: 5, min: 2, description: "Red runs without a new low that make a finding." } },
  lacks: lacksResults,
  stateScope: "toolHistory",
  state: () => new Map<string, RedStreak>(),
  on: {
    checkFinished({ check, step, attempt }, { state, options, report }) {
      if (check.kind !== "test") return;
      const earlier = state.get(check.key);
      if (check.passed) {
        state.delete(check.key);
        return;
      }
      if (attempt !== undefined && attempt === earlier?.lastAttempt) return;
      const { failures } = check;
      const isNewLow = failures !== undefined && earlier?.lowest !== undefined && failures < earlier.lowest;
      const streak = earlier && !isNewLow ? earlier : { lowest: failures, firstStep: step, runs: 0, recent: [] };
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
