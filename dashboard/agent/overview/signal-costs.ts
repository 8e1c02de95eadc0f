import type { ScorecardSettings, ScoreName } from "../../../src/core/config/settings.js";
import type { ScoreSignals } from "../../../src/core/engine/agent/score-signals.js";
import { scoresOf } from "../../../src/core/engine/agent/scorecard.js";

export type CostlySignal = Exclude<keyof ScoreSignals, "runs" | "consecutiveFailures" | "tokenBudget">;

interface SignalCost {
  signal: CostlySignal;
  score: ScoreName;
  /** What it takes off the composite. `null` if it has no data. */
  cost: number | null;
}

const SIGNALS_OF: Record<ScoreName, CostlySignal[]> = {
  reliability: ["crashRate", "downtimeRatio"],
  efficiency: ["toolCallRatio", "tokenSpend"],
  memoryHygiene: ["stalenessRatio", "contradictionRate"],
};

/**
 * Splits what the composite lacks among the signals, dearest first. Each is scored alone by the engine's own formula,
 * and then scaled, since a score stops at 0 however much its signals would take together.
 */
export function signalCosts(signals: ScoreSignals, settings: ScorecardSettings): SignalCost[] {
  const scores = scoresOf(signals, settings);
  const costs = (Object.entries(SIGNALS_OF) as [ScoreName, CostlySignal[]][]).flatMap(([score, names]) => {
    const unmeasured = Object.fromEntries(names.map((name) => [name, null]));
    const alone = (name: CostlySignal): number =>
      1 - scoresOf({ ...signals, ...unmeasured, [name]: signals[name] }, settings)[score];
    const together = names.reduce((sum, name) => sum + alone(name), 0);
    const scale = together === 0 ? 0 : (settings.weights[score] * (1 - scores[score])) / together;
    return names.map((signal) => ({ signal, score, cost: isMeasured(signal, signals) ? alone(signal) * scale : null }));
  });
  return costs.sort((one, other) => (other.cost ?? -1) - (one.cost ?? -1));
}

function isMeasured(signal: CostlySignal, signals: ScoreSignals): boolean {
  return signals[signal] !== null && (signal !== "tokenSpend" || signals.tokenBudget !== null);
}
