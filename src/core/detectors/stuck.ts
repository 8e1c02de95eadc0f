import { appended } from "../facts/bounded.js";
import { describeCall, safePreview } from "../facts/call.js";
import { type Beat, onEachBeat, TRY_SOMETHING_ELSE } from "./call-sequence.js";
import { lacksArgumentsOrOutput } from "./coverage.js";
import { defineDetector, type RunContext } from "./detector.js";

interface Streak {
  token?: Beat["token"];
  attempt: number;
  firstStep: number;
  count: number;
  /** Those since the last patient one. */
  hastyCount: number;
  unreportedSteps: number[];
}

interface State {
  answered: Streak;
  unanswered: Streak;
}

const noStreak = (): Streak => ({ attempt: 0, firstStep: 0, count: 0, hastyCount: 0, unreportedSteps: [] });

export const stuck = defineDetector({
  id: "stuck",
  severity: "medium",
  summary: "The same call, again and again, with the same result",
  rule: "`health.stuckThreshold` same calls in a row get the same result. Patient waiting is left alone, and the calls of one batch count once. When the run records no results, the calls alone decide.",
  advice:
    "Check whether the result tells the model what it needs. An empty or vague answer invites the same call again.",
  wrongWhen:
    "The agent polls without a pause, and the answer does not say that the job is pending. Give that tool `kind: poll`, or `exempt: true`, under `tools`.",
  reads: ["health.stuckThreshold", "facts.patientGap", "facts.maxPatientRepeats", "facts.maxWait"],
  lacks: lacksArgumentsOrOutput,
  stateScope: "toolHistory",
  state: (): State => ({ answered: noStreak(), unanswered: noStreak() }),
  on: onEachBeat(judge),
});

function judge(beat: Beat, streak: Streak, { settings, report }: RunContext<unknown, State>): void {
  if (beat.token === undefined || beat.token !== streak.token) {
    streak.token = beat.token;
    streak.firstStep = beat.step;
    streak.count = streak.hastyCount = 0;
    streak.unreportedSteps = [];
  } else if (beat.attempt === streak.attempt) {
    return;
  }
  streak.attempt = beat.attempt;
  streak.count++;
  streak.hastyCount = beat.waiting === "patient" ? 1 : streak.hastyCount + 1;
  if (streak.unreportedSteps.length < 100) streak.unreportedSteps = appended(streak.unreportedSteps, beat.step);
  const { count } = streak;
  if ((beat.waiting === "overdue" ? count : streak.hastyCount) < settings.health.stuckThreshold) return;

  const sameResult = beat.hasResult && settings.facts.compareResults;
  const ending = beat.error ? ` and failed each time: ${beat.error}` : sameResult ? " with the same result." : ".";
  const repeats = `${describeCall(beat)} ${count} times in a row${ending}`;
  report({
    subject: beat.key,
    episode: streak.firstStep,
    steps: streak.unreportedSteps.splice(0),
    count,
    description: `Called ${repeats}`,
    evidence: { tool: beat.tool, args: safePreview(beat.argsPreview), count, error: beat.error },
    nudge: `You have called ${repeats}\n${TRY_SOMETHING_ELSE}`,
  });
}
