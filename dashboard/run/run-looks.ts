import type { VerdictAction } from "../../src/core/events/finding.js";
import type { RunInfo } from "../../src/guard/client/api.js";
import { guardVerb } from "../../src/traces/reports/forensic/interventions.js";
import type { Look } from "../ui/badge.js";

type Outcome = Look & { label: string };

const OUTCOMES: Record<RunInfo["status"], Outcome> = {
  open: { tone: "accent", icon: "pulse", label: "Running" },
  ok: { tone: "neutral", icon: "check", label: "Finished" },
  error: { tone: "bad", icon: "octagon", label: "Failed" },
  stopped: { tone: "bad", icon: "stop", label: "Stopped" },
  cancelled: { tone: "neutral", icon: "ban", label: "Cancelled" },
};

/** A run that a pause refused has not failed. An imported run without an end is not running: its trace just stops. */
export function outcomeOf({ status, imported, paused }: RunInfo): Outcome {
  if (paused) return { tone: "neutral", icon: "pause", label: "Paused" };
  return status === "open" && imported ? { tone: "neutral", icon: "circle", label: "Unfinished" } : OUTCOMES[status];
}

/** The strongest verdict that the agent got, or if it got none, the strongest that it would have got. */
export function strongestVerdict({ verdict, given, wouldHave }: RunInfo): VerdictAction {
  return wouldHave ? verdict : (given ?? verdict);
}

/** Undefined if the guard never objected. */
export function wordVerdict(run: RunInfo): string | undefined {
  const action = strongestVerdict(run);
  if (action === "allow" || run.paused) return undefined;
  return run.wouldHave ? `Guard would have ${guardVerb(action)}` : `Guard: ${action}`;
}

export function wordScore(score: number): string {
  return `Feedback ${Number(score.toFixed(2))}`;
}
