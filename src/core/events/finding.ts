import type { JsonObject } from "./json.js";
import { toJson } from "./to-json.js";
import type { Waste } from "./waste.js";

export type Severity = "high" | "medium" | "low";

/** What alarms are grouped by, beside their detectors. It never holds a call's arguments. */
export interface Cause {
  /** For a loop without an error, its tools, separated by commas. */
  tool?: string;
  /** The error, with its numbers, ids, names and paths taken out. */
  error?: string;
}

/** What a detector saw. One episode is one finding: further repeats update `count` and `steps` in place. */
export interface Finding {
  /** Stable: the same events always give the same id. */
  id: string;
  /** The detector's id. */
  type: string;
  severity: Severity;
  description: string;
  /** Bounded, with secrets masked. */
  evidence: JsonObject;
  agent: string;
  /** Absent when the finding is about a run that never started. */
  run?: string;
  /** The 1-based position, in its run, of the event at which the rule first held. */
  step?: number;
  /** The steps that the finding is about, in order: the first 99 and the latest. */
  steps: number[];
  /** How often the behaviour occurred. */
  count: number;
  /** Equal for findings about the same thing, such as the same stuck call, also across runs. */
  subject: string;
  /** RFC 3339. Absent when the trace has no times. */
  time?: string;
  /** Absent when neither a tool nor an error is to blame. */
  cause?: Cause;
  /** The id of its incident. Only an alarm has one. */
  incident?: string;
  /** What its steps wasted. Two findings may share steps, so add up incidents instead. A rule that spans runs has none. */
  waste?: Waste;
}

export type VerdictAction = "allow" | "nudge" | "block" | "stop";

/** The guard's answer to a step. */
export interface Verdict {
  action: VerdictAction;
  /** What to tell the model. Absent for `allow`. */
  message?: string;
}

export interface FindingStats {
  total: number;
  bySeverity: Record<Severity, number>;
  byType: Record<string, { count: number; description: string }>;
}

export const SEVERITY_RANK: Record<Severity, number> = { low: 0, medium: 1, high: 2 };

export const VERDICT_RANK: Record<VerdictAction, number> = { allow: 0, nudge: 1, block: 2, stop: 3 };

export function strongerVerdict(one: VerdictAction, other: VerdictAction): VerdictAction {
  return VERDICT_RANK[other] > VERDICT_RANK[one] ? other : one;
}

/** The verdict that an event says it got, from a guard that it has been through. */
export function statedVerdict({ verdict }: Record<string, unknown>): VerdictAction | undefined {
  return typeof verdict === "string" && Object.hasOwn(VERDICT_RANK, verdict) ? (verdict as VerdictAction) : undefined;
}

/** A deep copy, at a fraction of the cost of `structuredClone`. */
export function copyFinding(finding: Finding): Finding {
  return { ...finding, evidence: toJson(finding.evidence) as JsonObject, steps: [...finding.steps] };
}

export function isAlarm(finding: Pick<Finding, "severity">): boolean {
  return finding.severity !== "low";
}
