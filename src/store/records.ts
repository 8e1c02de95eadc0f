import type { Coverage } from "../detectors/coverage.js";
import type { RunSummary } from "../detectors/signal.js";
import type { AgentReading } from "../engine/reading.js";
import type { TimelineEntry } from "../engine/timeline.js";
import type { Finding, Severity, VerdictAction } from "../events/finding.js";
import type { Json, JsonObject } from "../events/json.js";

// All times in a store are Unix milliseconds.

export interface AgentRecord {
  name: string;
  /** Differs after every save, so that a replica can tell whether the engine it holds in memory is current. */
  revision: string;
  createdAt: number;
  updatedAt: number;
  /** When a live event last came. Absent for an agent that is only expected, or only imported. */
  lastHeardAt?: number;
  /** When the clock must next look at it. */
  dueAt: number;
  /** Config changes made through the API. They outrank the file until they are reset. */
  overrides: JsonObject;
  /** What lists and metrics show, so that they need not open the snapshot. */
  reading: AgentReading;
  glance: Glance;
  tail: Tail;
  /** The fleet's own bookkeeping. */
  notes: JsonObject;
}

/** What an agent's engine has been through since its snapshot. The snapshot, with this played on it, is its state. */
export interface Tail {
  /** The revision that wrote the snapshot. */
  snapshot: string;
  snapshotChars: number;
  /** So many of the agent's latest entries, which take `chars`. */
  entries: number;
  chars: number;
  /** Each came after that many of the entries. */
  ticks: { after: number; time: number }[];
  /** The earliest time at which any of it was received. Nothing from then on is pruned. */
  since?: number;
}

/** What a row of the fleet shows beside the scores. */
export interface Glance {
  /** The composites of its latest score points, oldest first. */
  trend: number[];
  /** The worst few that are open, the latest first among equals. */
  anomalies: Pick<Finding, "id" | "type" | "severity" | "description" | "run" | "step" | "time">[];
}

/** An input of the engine. An agent's entries stand in the order of their commits. */
export interface Entry {
  agent: string;
  /** `event` for what an agent sent, `command` for a pause, a resume, a clearing, a config change or a telling tick. */
  kind: "event" | "command";
  type: string;
  /** Unique within the agent, where it is set. */
  eventId?: string;
  run?: string;
  /** An imported event may have none. */
  time?: number;
  receivedAt: number;
  /** Masked. It lacks the fields above. */
  data: JsonObject;
  /** What the engine made of an event. The usual is left out: it was allowed, and it was not late. */
  judged?: Partial<Omit<TimelineEntry, "event">>;
}

export interface RunRow extends RunSummary {
  agent: string;
  run: string;
  session?: string;
  parent?: string;
  verdict: VerdictAction;
  steps: number;
  startedAt: number;
  endedAt?: number;
  /** When its last event came. Retention goes by it. */
  receivedAt: number;
  imported: boolean;
  /** The severity of its worst finding. */
  worst?: Severity;
  coverage: Coverage;
}

/** Something that was announced, or that would have been. */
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
}

/** One notice on its way to one destination. */
export interface Delivery {
  /** The same on every try. It has no dots. */
  id: string;
  noticeId: string;
  /** The destination's name in the config. Its URL is a secret, and is not stored. */
  destination: string;
  status: "pending" | "sent" | "suppressed" | "dead";
  /** Why it was suppressed, or why its last try failed. */
  reason?: string;
  attempts: number;
  /** While it is pending: when it may be tried next. */
  dueAt: number;
  updatedAt: number;
}

export interface ScorePoint {
  agent: string;
  time: number;
  reliability: number;
  efficiency: number;
  memoryHygiene: number;
  composite: number;
}

/** A trigger of a supervised process, from when it is accepted until its last attempt has ended. */
export interface QueuedTrigger {
  agent: string;
  id: string;
  /** Those that have failed so far. */
  attempts: number;
  /** Not masked, since the work needs it as it came. */
  trigger: { trigger_id: string; trigger_type: string; payload: Json };
}

export interface HeldSpan {
  traceId: string;
  spanId: string;
  receivedAt: number;
  /** Masked. */
  span: Json;
}

export interface TraceRecord {
  traceId: string;
  /** When it must next be looked at: a span's hold ends, or it counts as idle. Absent once it is over. */
  dueAt?: number;
  updatedAt: number;
  state: Json;
}

/** A time in which no server could take events. */
export interface Outage {
  from: number;
  to: number;
}

/** A row with its place in the store's order. Later rows have higher numbers. */
export type Sequenced<Row> = Row & { seq: number };
