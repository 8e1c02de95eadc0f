import type { Finding } from "../../core/events/finding.js";
import { withHeadroom } from "./budgets.js";

/** A setting that can be loosened until an alarm no longer comes. */
interface Threshold {
  key: string;
  /** The amount by which one step loosens the value. Absent for a budget, which is set with headroom instead. */
  step?: number;
  /** A value at which the alarm would probably not have come. Only judging again can tell. */
  clearedAt: number;
  /** The loosest value that is valid and leaves the detector able to fire. */
  limit: number;
}

type Rule = (alarm: Pick<Finding, "count" | "evidence">) => Threshold[];

const SHARE_STEP = 0.05;
const SCORE_STEP = 0.01;

const counts =
  (keys: string[], limit = Number.MAX_SAFE_INTEGER): Rule =>
  ({ count }) =>
    keys.map((key) => ({ key, step: 1, clearedAt: count + 1, limit }));

/** The detectors that judge a single event, and those that go by the clock, have no threshold to fit. */
const RULES = new Map<string, Rule>(
  Object.entries<Rule>({
    stuck: counts(["health.stuckThreshold"]),
    loop: counts(["health.loopMinRepeats"], 500),
    no_progress: counts(["detectors.no_progress.minRepeats"]),
    repeated_failure: counts(
      ["detectors.repeated_failure.sameCallFailures", "detectors.repeated_failure.differentCalls"],
      100,
    ),
    duplicate_action: counts(["detectors.duplicate_action.minCount"]),
    text_loop: counts(["detectors.text_loop.minRepeats"]),
    handoff_loop: counts(["detectors.handoff_loop.minRounds"]),
    compaction_loop: counts(["detectors.compaction_loop.minCompactions"]),
    error_storm: counts(["detectors.error_storm.minErrors"]),
    same_reply: counts(["detectors.same_reply.minMessages"], 100),
    failed_wait: counts(["detectors.failed_wait.minRuns"], 20),
    test_thrashing: counts(["detectors.test_thrashing.maxRedRuns"]),
    empty_response: counts(["health.emptyThreshold"], 10_000),
    retrieval_mismatch: ({ evidence }) => {
      const clearedAt = roundOff(Math.floor(roundOff(Number(evidence.score) / SCORE_STEP)) * SCORE_STEP);
      return [{ key: "detectors.retrieval_mismatch.minScore", step: -SCORE_STEP, clearedAt, limit: SCORE_STEP }];
    },
    high_error_rate: ({ evidence }) => {
      const clearedAt = roundOff((Math.floor(roundOff(Number(evidence.errorRate) / SHARE_STEP)) + 1) * SHARE_STEP);
      return [{ key: "health.errorRateThreshold", step: SHARE_STEP, clearedAt, limit: 1 }];
    },
    tool_error_rate: ({ evidence }) => {
      const share = Number(evidence.errorCount) / Number(evidence.windowSize);
      const clearedAt = roundOff(Math.ceil(roundOff(share / SHARE_STEP)) * SHARE_STEP);
      return [{ key: "detectors.tool_error_rate.threshold", step: SHARE_STEP, clearedAt, limit: 0.95 }];
    },
    budget_exceeded: ({ evidence: { budget, used } }) => [
      { key: `budget.${budget}`, clearedAt: withHeadroom(Number(used)), limit: Number.MAX_SAFE_INTEGER },
    ],
  }),
);

export function thresholdsOf(alarm: Finding): Threshold[] {
  return RULES.get(alarm.type)?.(alarm) ?? [];
}

export function isLooser({ step = 1 }: Pick<Threshold, "step">, value: number, than: number): boolean {
  return step > 0 ? value > than : value < than;
}

/** Rounds away floating-point error, such as that in 0.1 + 0.2. */
export function roundOff(value: number): number {
  return Number(value.toPrecision(12));
}
