import type { Finding } from "../events/finding.js";
import type { Scorecard } from "./agent/scorecard.js";
import type { AnnouncedAnomaly, Incident } from "./incidents/incident.js";

export interface NoticeOrigin {
  agent: string;
  /** RFC 3339. */
  time?: string;
}

/** What the engine announces, and what a listener to each is given. */
export interface NoticeData {
  /** An incident has opened, become worse or come back, or a reminder of it is due. */
  "health.anomaly": AnnouncedAnomaly;
  /** The last incident has been resolved. */
  "health.recovered": NoticeOrigin & { types: string[] };
  /** An anomaly whose action is `escalate`. */
  "health.escalated": Finding;
  "health.degraded": Scorecard;
  "health.critical": Scorecard;
  "incident.acknowledged": Incident;
  "incident.resolved": Incident;
  /** A server adds `warning` if nothing will obey the pause. */
  "process.suspended": NoticeOrigin & { reason: string; warning?: string };
  "process.resumed": NoticeOrigin;
}

/** `muted` says why no destination is told of it. Listeners hear it all the same. */
export type Notice = {
  [Type in keyof NoticeData]: { type: Type; data: NoticeData[Type]; muted?: string };
}[keyof NoticeData];
