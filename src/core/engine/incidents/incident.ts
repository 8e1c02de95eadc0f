import type { Cause, Finding, Severity } from "../../events/finding.js";
import type { Waste } from "../../events/waste.js";

export type IncidentState = "open" | "acknowledged" | "resolved";

/**
 * How an incident ended: the agent `recovered`, the harm's day has passed (`expired`), a `person` resolved it or called
 * it a `falseAlarm`, or its alarms were `withdrawn` when late events came.
 */
export type Resolution = "recovered" | "expired" | "person" | "falseAlarm" | "withdrawn";

/** What a person can do to an incident. */
export type IncidentAct = "acknowledge" | "resolve" | "falseAlarm";

/** Who did something to an incident, and why. */
export interface Attribution {
  by?: string;
  note?: string;
}

export type IncidentExample = Pick<Finding, "id" | "type" | "severity" | "description" | "run" | "step" | "time">;

/** An agent's alarms that have one cause. Times are RFC 3339, and absent when the events have none. */
export interface Incident extends Cause {
  /** The same cause of the same agent always has the same id, so a relapse reopens it. */
  id: string;
  agent: string;
  state: IncidentState;
  title: string;
  /** That of its worst alarm since it last opened. */
  severity: Severity;
  /** The detectors that have raised it since it last opened. */
  types: string[];
  /** Something was done that clean runs do not undo, such as a double payment or a false claim. */
  isHarm: boolean;
  firstSeen?: string;
  lastSeen?: string;
  /** Differs from `firstSeen` after a relapse. */
  openedAt?: string;
  /** These totals include earlier spells. `tokens` are all that the affected runs have used. */
  alarms: number;
  runs: number;
  sessions: number;
  tokens: number;
  /** What its alarms wasted. A step counts in one incident only. Absent if they cite no wasted step. */
  waste?: Waste;
  relapses: number;
  /** Runs that have succeeded without it since it was last seen. */
  cleanRuns: number;
  /** The first alarm since it last opened, and the latest ones, each from another run. */
  examples: IncidentExample[];
  acknowledged?: Attribution & { time?: string };
  resolved?: Attribution & { time?: string; how: Resolution };
}

/** Why a `health.anomaly` is sent, and how far its incident has spread. */
export interface Announcement extends Pick<Incident, "title" | "openedAt" | "runs" | "waste"> {
  /** `worse`: the incident has become more severe. `repeat` comes only with `health.cooldown: 0`. */
  reason: "opened" | "worse" | "relapse" | "reminder" | "repeat";
}

export type AnnouncedAnomaly = Finding & { announcement: Announcement };
