import type { AgentReading } from "../../../core/engine/view.js";
import { SEVERITY_RANK } from "../../../core/events/finding.js";
import type { Overview } from "../../store/records.js";

const TREND_POINTS = 24;
const WORST_ANOMALIES = 3;

/** `isScored`: the reading is a new point of the agent's score history. */
export function nextOverview(before: Overview | undefined, reading: AgentReading, isScored: boolean): Overview {
  const trend = before?.trend ?? [];
  const worstFirst = reading.openAnomalies
    .toReversed()
    .sort((one, other) => SEVERITY_RANK[other.severity] - SEVERITY_RANK[one.severity]);
  return {
    trend: isScored ? [...trend, reading.scorecard.scores.composite].slice(-TREND_POINTS) : trend,
    anomalies: worstFirst
      .slice(0, WORST_ANOMALIES)
      .map(({ id, type, severity, description, run, step, time, incident }) => ({
        id,
        type,
        severity,
        description,
        run,
        step,
        time,
        incident,
      })),
  };
}
