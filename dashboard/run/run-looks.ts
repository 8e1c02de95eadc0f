import type { RunInfo } from "../../src/guard/client/api.js";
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

/** The guard's strongest verdict, if it objected at all. No guard was there when an imported run took place. */
export function wordVerdict({ verdict, imported, paused }: RunInfo): string | undefined {
  if (verdict === "allow" || paused) return undefined;
  return imported ? `Guard would ${verdict}` : `Guard: ${verdict}`;
}
