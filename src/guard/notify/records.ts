import type { Severity } from "../../core/events/finding.js";
import type { Json } from "../../core/events/json.js";

/** An event that destinations are told of, unless it is suppressed. */
export interface NoticeRecord {
  id: string;
  /** Such as `health.anomaly`. */
  type: string;
  agent: string;
  severity?: Severity;
  createdAt: number;
  data: Json;
  /** Why nobody at all was told. */
  suppressed?: string;
  /** It is kept only to say why nobody was told. Listeners and streams do not get it either. */
  isWithheld?: true;
}

/** One notice on its way to one destination. */
export interface Delivery {
  /** The same on every try. It has no dots, because a webhook's signed content uses them as separators. */
  id: string;
  noticeId: string;
  /** The destination's name in the config. Its URL is a secret, and is not stored. */
  destination: string;
  status: "pending" | "sent" | "suppressed" | "dead";
  /** Why it was suppressed, or why its last try failed. */
  reason?: string;
  attempts: number;
  /** The attempts before a person's latest Retry, which starts the schedule of retries afresh. */
  attemptsBeforeRetry?: number;
  /** While it is pending: when it may be tried next, unless its destination rests. */
  dueAt: number;
  updatedAt: number;
}
