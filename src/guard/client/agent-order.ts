import { BAND_RANK } from "../../core/engine/agent/scorecard.js";
import { SEVERITY_RANK } from "../../core/events/finding.js";
import type { AgentSummary } from "./api.js";

/**
 * The order of `GET /api/v1/agents`, for a client that merges single rows into the list. Critical agents come first,
 * then those with an open high anomaly, which good scores can hide. Ties go by status, by being failed or suspended, by
 * the worst open anomaly, by the composite, and last by name.
 */
export function mostUrgentFirst(one: AgentSummary, other: AgentSummary): number {
  return (
    urgency(other) - urgency(one) ||
    BAND_RANK[other.status] - BAND_RANK[one.status] ||
    Number(isHalted(other)) - Number(isHalted(one)) ||
    anomalyRank(other) - anomalyRank(one) ||
    one.scores.composite - other.scores.composite ||
    (one.name < other.name ? -1 : 1)
  );
}

function urgency({ status, worstAnomalies: [worst] }: AgentSummary): number {
  return status === "critical" ? 2 : Number(worst?.severity === "high");
}

function isHalted({ state }: AgentSummary): boolean {
  return state === "failed" || state === "suspended";
}

function anomalyRank({ worstAnomalies: [worst] }: AgentSummary): number {
  return worst ? SEVERITY_RANK[worst.severity] : -1;
}
