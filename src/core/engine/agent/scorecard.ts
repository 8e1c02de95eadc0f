import type { ScorecardSettings, ScoreName } from "../../config/settings.js";
import type { ScoreSignals } from "./score-signals.js";

export type HealthBand = "healthy" | "degraded" | "critical";

/** Each from 0 to 1, rounded to four decimals. */
export type Scores = Record<ScoreName | "composite", number>;

/** A low score or an open anomaly. */
export interface ScorecardWarning {
  kind: "score" | "anomaly";
  /** The score's name, or the anomaly's type. */
  name: string;
  message: string;
}

export interface Scorecard {
  agentId: string;
  scores: Scores;
  status: HealthBand;
  signals: ScoreSignals;
  /** The signals that had no data. */
  unmeasured: string[];
  warnings: ScorecardWarning[];
  /** The agent has been critical at some time since its anomalies were last cleared. */
  needsReview: boolean;
  /** RFC 3339. Absent when the events have no times. */
  updatedAt?: string;
}

export const BAND_RANK: Record<HealthBand, number> = { healthy: 0, degraded: 1, critical: 2 };

const SCORE_NAMES: ScoreName[] = ["reliability", "efficiency", "memoryHygiene"];
export const HEALTHY_ABOVE = 0.8;
const CRITICAL_BELOW = 0.6;
/** An agent whose first run crashes has a crash rate of 1, which says too little to call it critical. */
const MIN_RUNS_FOR_FLOORS = 3;

export function scoresOf(signals: ScoreSignals, settings: ScorecardSettings): Scores {
  const tokenShare = signals.tokenBudget === null ? 0 : (signals.tokenSpend ?? 0) / signals.tokenBudget;
  const waste = 0.5 * tokenShare + 0.5 * ((signals.toolCallRatio ?? 1) - 1);
  const scores = {
    reliability: round(1 - (0.6 * (signals.crashRate ?? 0) + 0.4 * (signals.downtimeRatio ?? 0))),
    efficiency: round(1 - Math.min(1, Math.max(0, waste))),
    memoryHygiene: round(1 - (0.5 * (signals.stalenessRatio ?? 0) + 0.5 * (signals.contradictionRate ?? 0))),
    composite: 0,
  };
  scores.composite = compositeOf(scores, settings);
  return scores;
}

export function compositeOf(scores: Record<ScoreName, number>, { weights }: ScorecardSettings): number {
  return round(SCORE_NAMES.reduce((sum, name) => sum + weights[name] * scores[name], 0));
}

/** The status that the scores alone give. */
export function bandOf(scores: Scores, signals: ScoreSignals, settings: ScorecardSettings): HealthBand {
  const isBelow = (floor: "degraded" | "critical"): boolean =>
    SCORE_NAMES.some((name) => scores[name] < (floorsOf(name, signals, settings)?.[floor] ?? 0));
  if (scores.composite < CRITICAL_BELOW || isBelow("critical")) return "critical";
  return scores.composite <= HEALTHY_ABOVE || isBelow("degraded") ? "degraded" : "healthy";
}

export function scoreWarnings(scores: Scores, signals: ScoreSignals, settings: ScorecardSettings): ScorecardWarning[] {
  return SCORE_NAMES.flatMap((name) => {
    const limit = [CRITICAL_BELOW, ...Object.values(floorsOf(name, signals, settings) ?? {}).sort()].find(
      (each) => scores[name] < each,
    );
    return limit === undefined ? [] : [{ kind: "score", name, message: `${name} is ${scores[name]}, below ${limit}.` }];
  });
}

/** The floors of a score that are in force now. */
export function floorsOf(
  name: ScoreName,
  { runs, crashRate }: ScoreSignals,
  { floors, windowSize }: ScorecardSettings,
): ScorecardSettings["floors"][ScoreName] {
  const isTooEarly = name === "reliability" && Boolean(crashRate) && runs < Math.min(MIN_RUNS_FOR_FLOORS, windowSize);
  return isTooEarly ? undefined : floors[name];
}

/** Lowest composite first, ties by id. */
export function worstFirst(one: Scorecard, other: Scorecard): number {
  return one.scores.composite - other.scores.composite || (one.agentId < other.agentId ? -1 : 1);
}

function round(score: number): number {
  return Math.round(score * 1e4 + 1e-7) / 1e4;
}
