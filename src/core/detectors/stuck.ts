import { describeCall, safePreview } from "../facts/call.js";
import { type ComparedCall, onEachCall, TRY_SOMETHING_ELSE } from "./call-sequence.js";
import { FAILING } from "./cause.js";
import { lacksArgumentsOrOutput } from "./coverage.js";
import { defineDetector, type RunContext } from "./detector.js";

interface Streak {
  token?: ComparedCall["token"];
  attempt: number;
  firstStep: number;
  count: number;
  /** How many calls were made since the last one that followed a patient wait. */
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
  group: FAILING,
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
  on: onEachCall(judge),
});

function judge(call: ComparedCall, streak: Streak, { settings, report }: RunContext<unknown, State>): void {
  if (call.token === undefined || call.token !== streak.token) {
    streak.token = call.token;
    streak.firstStep = call.step;
    streak.count = streak.hastyCount = 0;
    streak.unreportedSteps = [];
  } else if (call.attempt === streak.attempt) {
    return;
  }
  streak.attempt = call.attempt;
  streak.count++;
  streak.hastyCount = call.waiting === "patient" ? 1 : streak.hastyCount + 1;
  if (streak.unreportedSteps.length < 100) streak.unreportedSteps.push(call.step);
  const { count } = streak;
  if ((call.waiting === "overdue" ? count : streak.hastyCount) < settings.health.stuckThreshold) return;

  const sameResult = call.hasResult && settings.facts.compareResults;
  const ending = call.error ? ` and failed each time: ${call.error}` : sameResult ? " with the same result." : ".";
  const repeats = `${describeCall(call)} ${count} times in a row${ending}`;
  report({
    subject: call.key,
    cause: { tool: call.tool, error: call.pattern },
    episode: streak.firstStep,
    steps: streak.unreportedSteps.splice(0),
    count,
    description: `Called ${repeats}`,
    evidence: { tool: call.tool, args: safePreview(call.argsPreview), count, error: call.error },
    nudge: `You have called ${repeats}\n${TRY_SOMETHING_ELSE}`,
  });
}
