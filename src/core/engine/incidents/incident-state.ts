import type { Cause, Finding, Severity } from "../../events/finding.js";
import { SEVERITY_RANK } from "../../events/finding.js";
import type { Incident } from "./incident.js";
import type { Silence } from "./silences.js";

/** An incident, and what the engine needs to judge it. Times are Unix milliseconds, by the receiver's clock. */
export interface TrackedIncident {
  incident: Incident;
  /** The name that its detectors share. */
  group: string;
  /** The latest alarm of each of its detectors. Empty once it is resolved. */
  anomalies: Finding[];
  /** The latest sessions that were counted. */
  sessions: string[];
  /** The severity that has been announced since it last opened, and when it was last announced. */
  told?: Severity;
  toldAt?: number;
  /** When its trouble last showed, and the same by the sender's clock. */
  quietSince?: number;
  quietSinceSenderTime?: number;
  /** The open run that last showed it. It cannot recover until that run has ended or stalled. */
  inRun?: string;
  /** It came back soon after it had recovered, so a rate that dips under its threshold proves nothing. */
  isFlapping?: boolean;
  /** Its escalation has been sent, and nobody has resumed the agent since. */
  isEscalated?: boolean;
  /** It holds a rate from a state of version 1, which named no cause. The rate stays here, so it is not announced again. */
  hasUnblamedRate?: boolean;
  /** The alarms that other causes have raised in it, by their ids. Those from before it was handled count as -∞. */
  otherCauses?: Map<string, number>;
  resolvedAt?: number;
  /** Whether a call or a run has failed with its cause since it was resolved. */
  hasShownAgain?: boolean;
}

interface UncountedRun {
  cause?: Cause;
  session?: string;
  tokens: number;
  time?: number;
}

export interface IncidentsState {
  /** Open and acknowledged ones by id, oldest first. */
  unresolved: Map<string, TrackedIncident>;
  /** The latest that were resolved, so that a relapse is known for one. */
  resolved: Map<string, TrackedIncident>;
  /** For each open run, the ids of the incidents in which it has been counted. */
  affected: Map<string, string[]>;
  /** For each of the latest runs, what it cost if it failed and no incident has counted it. */
  uncounted: (UncountedRun | undefined)[];
  silences: Silence[];
  /** The detectors of the incidents that were announced since the last `health.recovered`. */
  unrecovered: Set<string>;
}

export function createIncidentsState(): IncidentsState {
  return {
    unresolved: new Map(),
    resolved: new Map(),
    affected: new Map(),
    uncounted: [],
    silences: [],
    unrecovered: new Set(),
  };
}

/** The first of the most severe. It stays the same while an incident lasts, unless that gets worse. */
export function worstOf(anomalies: readonly Finding[]): Finding | undefined {
  return anomalies.toSorted((one, other) => SEVERITY_RANK[other.severity] - SEVERITY_RANK[one.severity])[0];
}
