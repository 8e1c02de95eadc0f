import { counted } from "../../ui/wording.js";
import type { AgentState } from "../agent-state.js";
import { formatCompact, formatShare } from "../figures.js";
import type { CostlySignal } from "./signal-costs.js";

export const SIGNAL_LABELS: Record<CostlySignal, string> = {
  crashRate: "Failed runs",
  downtimeRatio: "Downtime",
  toolCallRatio: "Wasted tool calls",
  tokenSpend: "Token spend",
  stalenessRatio: "Stale memory",
  contradictionRate: "Contradictions",
};

/** What was measured, or why nothing was. */
export function wordSignal(signal: CostlySignal, { scorecard: { signals }, settings }: AgentState): string {
  const value = signals[signal];
  switch (signal) {
    case "crashRate":
      if (value === null) return "No run has finished";
      if (signals.runs === 1) return value > 0 ? "The last run failed" : "The last run did not fail";
      return `${Math.round(value * signals.runs)} of the last ${counted(signals.runs, "run")}`;
    case "downtimeRatio":
      return value === null ? "No times are known" : `Suspended or overdue for ${formatShare(value)} of 24h`;
    case "toolCallRatio": {
      const unit = settings.healthScorecard.toolCallRatio === "perTurn" ? "run" : "one that worked";
      return value === null ? "No tool calls" : `${value.toFixed(2)} calls for each ${unit}`;
    }
    case "tokenSpend":
      if (value === null) return "No tokens were reported";
      return signals.tokenBudget === null
        ? "No token budget is set"
        : `${formatShare(value / signals.tokenBudget)} of a budget of ${formatCompact(signals.tokenBudget)}`;
    case "stalenessRatio":
      return value === null ? "No memory entries" : `${formatShare(value)} of memory entries`;
    case "contradictionRate":
      return value === null ? "No memory writes" : `${formatShare(value)} of memory writes`;
  }
}
