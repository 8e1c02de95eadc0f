import type { ScorecardSettings, ScoreName } from "../../../src/core/config/settings.js";
import { bandOf, floorsOf, type HealthBand, type Scorecard } from "../../../src/core/engine/agent/scorecard.js";
import { formatScore, SCORE_LABELS } from "../../ui/wording.js";

export interface ScoreTrouble {
  score: ScoreName | "composite";
  /** The status that it brings about. Absent for a low score that the composite hides. */
  band?: Exclude<HealthBand, "healthy">;
  title: string;
}

const SCORES: ScoreName[] = ["reliability", "efficiency", "memoryHygiene"];

/** Why the status is what it is, and the low scores that it does not show. */
export function scoreTroubles(
  { scores, signals, warnings }: Pick<Scorecard, "scores" | "signals" | "warnings">,
  settings: ScorecardSettings,
): ScoreTrouble[] {
  const stands = (score: ScoreTrouble["score"]): string => `${SCORE_LABELS[score]} is ${formatScore(scores[score])}`;
  const troubles = SCORES.flatMap((score): ScoreTrouble[] => {
    for (const band of ["critical", "degraded"] as const) {
      const floor = floorsOf(score, signals, settings)?.[band] ?? 0;
      if (scores[score] < floor)
        return [{ score, band, title: `${stands(score)}, below its floor of ${formatScore(floor)}` }];
    }
    return warnings.some(({ kind, name }) => kind === "score" && name === score)
      ? [{ score, title: stands(score) }]
      : [];
  });
  const band = bandOf(scores, signals, { ...settings, floors: {} });
  // A score that is named already says more than the composite that follows from it.
  if (band === "healthy" || troubles.some((each) => each.band === "critical" || each.band === band)) return troubles;
  return [{ score: "composite", band, title: stands("composite") }, ...troubles];
}
