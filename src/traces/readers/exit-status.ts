import type { EventFields } from "../../core/events/event.js";

/** How a run ended, by the `exit_status` of SWE-agent or mini-swe-agent. A submission is a patch, not a reply. */
export function endingOf(exitStatus: string): EventFields["run_end"] {
  const status = exitStatus.trim().toLowerCase();
  if (status === "submitted") return { status: "ok" };
  if (status.includes("interrupt")) return { status: "cancelled" };
  const isBudgetSpent = /limitsexceeded|timeexceeded|exit_cost|exit_total_execution_time/.test(status);
  return { status: isBudgetSpent ? "stopped" : "error", error: exitStatus };
}
