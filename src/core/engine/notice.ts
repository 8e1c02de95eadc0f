import type { Finding } from "../events/finding.js";
import type { Scorecard } from "./agent/scorecard.js";

export interface NoticeOrigin {
  agent: string;
  /** RFC 3339. */
  time?: string;
}

/** What the engine announces, and what a listener to each is given. */
export interface NoticeData {
  "health.anomaly": Finding;
  /** The last open anomaly has closed. */
  "health.recovered": NoticeOrigin & { types: string[] };
  /** An anomaly whose action is `escalate`. */
  "health.escalated": Finding;
  "health.degraded": Scorecard;
  "health.critical": Scorecard;
  "process.suspended": NoticeOrigin & { reason: string };
  "process.resumed": NoticeOrigin;
}

export type Notice = { [Type in keyof NoticeData]: { type: Type; data: NoticeData[Type] } }[keyof NoticeData];
