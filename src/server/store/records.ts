import type { Coverage } from "../../core/detectors/coverage.js";
import type { RunSummary } from "../../core/detectors/signal.js";
import type { Attribution, Incident } from "../../core/engine/incidents/incident.js";
import type { Silence } from "../../core/engine/incidents/silences.js";
import type { Ancestor, GivenAnswer } from "../../core/engine/runs/run-state.js";
import type { ToolCount } from "../../core/engine/runs/tool-counts.js";
import type { TimelineEntry } from "../../core/engine/timeline.js";
import type { AgentReading } from "../../core/engine/view.js";
import type { Finding, Severity, VerdictAction } from "../../core/events/finding.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import type { JudgedClaim } from "../../core/facts/ledger/ledger.js";

// All times in a store are Unix milliseconds.

export interface AgentRecord {
  name: string;
  /** Differs after every save, so that a replica can tell whether the engine it holds in memory is current. */
  revision: string;
  createdAt: number;
  updatedAt: number;
  /** When a live event last came. Absent for an agent that is only expected, or only imported. */
  lastHeardAt?: number;
  /** When the clock must next look at it. A migration sets 0, and then a server does so before it takes requests. */
  dueAt: number;
  /** Config changes made through the API. They outrank the file until they are reset. */
  overrides: JsonObject;
  /** What lists and metrics show, so that they need not open the snapshot. */
  reading: AgentReading;
  overview: Overview;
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
  /** Anomalies were announced in it, which a replay must not announce again. */
  hasNotices?: true;
}

/** What the list of agents shows of one, beside its scores. */
export interface Overview {
  /** The agent's latest composite scores, oldest first. */
  trend: number[];
  /** The most severe few of its open anomalies. Among equals, the latest comes first. */
  anomalies: Pick<Finding, "id" | "type" | "severity" | "description" | "run" | "step" | "time" | "incident">[];
}

/** An input of the engine. An agent's entries stand in the order of their commits. */
export interface Entry {
  agent: string;
  /** `event` for what an agent sent, `command` for what a person or a rule did, and for a tick that found something. */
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
  judged?: Partial<Omit<TimelineEntry, "event" | "given">> & {
    /** Set for an imported event. With `run`, it left the health of its agent alone. */
    past?: "agent" | "run";
  };
}

export type { GivenAnswer as Answer };

export interface RunRow extends RunSummary {
  agent: string;
  run: string;
  session?: string;
  parent?: string;
  /** The strongest verdict that the rules called for. */
  verdict: VerdictAction;
  // Rows of release 0.1.0 lack the next six, which are as in the engine's `RunReading`.
  given?: VerdictAction;
  root?: string;
  ancestors?: Ancestor[];
  latestAt?: number;
  latestSenderTime?: number;
  replayed?: number;
  steps: number;
  startedAt: number;
  endedAt?: number;
  /** When its last event came. Retention goes by it. */
  receivedAt: number;
  imported: boolean;
  /** The severity of its worst finding. */
  worst?: Severity;
  coverage: Coverage;
  claims?: JudgedClaim[];
  tools?: ToolCount[];
}

export interface Feedback {
  agent: string;
  run: string;
  score: number;
  /** When it was given. */
  time: number;
  receivedAt: number;
}

export interface IncidentRow {
  /** As the engine last had it. */
  incident: Incident;
  /** What it had come to before the engine forgot it, and began to count afresh. */
  earlier?: Pick<Incident, "firstSeen" | "alarms" | "runs" | "sessions" | "tokens" | "waste" | "relapses">;
  /** When it last changed. Retention goes by it. */
  receivedAt: number;
}

export interface SilenceRow {
  silence: Silence;
  /** When it was first meant to end. One that was ended early is kept so long, so that every agent learns of that. */
  keptUntil: number;
  /** Who ended it early, and why. */
  ended?: Attribution;
}

export interface ScorePoint {
  agent: string;
  time: number;
  reliability: number;
  efficiency: number;
  memoryHygiene: number;
  composite: number;
}

/** What is remembered of a trigger that came with an `Idempotency-Key`, so that a repeat gets the same answer. */
export interface TriggerReceipt {
  agent: string;
  /** A hash of the key. */
  id: string;
  /** A hash of the request's body and the key together. */
  bodyHash: string;
  keptUntil: number;
  answer: { name: string; trigger_id: string; queue_size: number };
}

export interface HeldSpan {
  traceId: string;
  spanId: string;
  receivedAt: number;
  /** How far its sender's clock was behind, if it was. */
  lagMs?: number;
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
  /** How long all outages before it lasted together. Absent for the first. */
  earlierMs?: number;
}

/** A row with its place in the store's order. Later rows have higher numbers. */
export type Sequenced<Row> = Row & { seq: number };
