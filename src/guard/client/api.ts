import type { OptionValue } from "../../core/config/option-spec.js";
import type { RunSummary } from "../../core/detectors/signal.js";
import type { ProgressGauges } from "../../core/engine/agent/gauges.js";
import type { HealthBand, ScorecardWarning, Scores } from "../../core/engine/agent/scorecard.js";
import type { Incident } from "../../core/engine/incidents/incident.js";
import type { Cost } from "../../core/events/cost.js";
import type { RunSlice } from "../../core/events/event.js";
import type { Finding, FindingStats, Severity, Verdict, VerdictAction } from "../../core/events/finding.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import type { JudgedClaim } from "../../core/facts/ledger/ledger.js";

// What the HTTP API answers. Keys are snake_case under /api/v1/processes and camelCase elsewhere. Times are RFC 3339.

/** An observed agent is only ever running or suspended. */
export type ProcessState = "created" | "starting" | "running" | "suspended" | "stopping" | "stopped" | "failed";

/** `POST /api/v1/events` */
export interface IngestAnswer {
  accepted: number;
  duplicate: number;
  /** `index` is the event's position in the batch, from 0. */
  rejected: { index: number; reason: string }[];
  warnings: { index: number; message: string }[];
  /** The findings that the batch created. */
  findings: Finding[];
  /** One for each accepted event, or recent duplicate, whose verdict is not `allow`. */
  verdicts: ({ index: number; agent: string; run?: string; step?: number } & Verdict)[];
  /** By name, for every agent in the batch. */
  agents: Record<string, { state: "running" | "suspended"; reason?: string }>;
}

/** `GET /api/v1/access`: what a caller must know before it has signed in. */
export interface AccessInfo {
  needsToken: boolean;
  /** What the caller may do: `admin` where no token is needed. Absent if its token is missing or wrong. */
  role?: "admin" | "read" | "ingest";
  /** Whether the server is `telltale demo`, whose agents are scripted. */
  demo: boolean;
  version: string;
}

/** A row of `GET /api/v1/agents`. */
export interface AgentSummary {
  name: string;
  kind: ProcessInfo["kind"];
  state: ProcessState;
  /** Why the agent is suspended, or has failed. */
  reason?: string;
  /** Set if nothing will obey a pause of it. It says why, and how to attach a guard. */
  pauseWarning?: string;
  status: HealthBand;
  warnings: ScorecardWarning[];
  scores: Scores;
  /** Up to 24 recent composites, oldest first. */
  trend: number[];
  openRuns: number;
  openAnomalies: number;
  /** How many of its incidents are open or acknowledged. */
  unresolvedIncidents: number;
  /** Up to three of them, worst first and then newest first. */
  worstIncidents: Pick<Incident, "id" | "state" | "title" | "severity">[];
  /** Up to three open anomalies, worst first. Each `id` is that of a finding. */
  worstAnomalies: Pick<Finding, "id" | "type" | "severity" | "description" | "run" | "step" | "time" | "incident">[];
  /** Absent for an agent that is only expected, or only imported. */
  lastSeenAt?: string;
}

/** A config key that tunes a detector. */
export interface DetectorOption {
  /** The option's path in the config, such as `health.stuckThreshold`. Several detectors may share one. */
  key: string;
  /** A `count` is whole. A `duration` is in seconds, and may be written as `10m`. A `list` holds texts. */
  kind: "count" | "number" | "duration" | "flag" | "text" | "list";
  /** `min` and `max` are inclusive. */
  min?: number;
  max?: number;
  /** An exclusive lower bound. */
  above?: number;
  /** The value before any preset or config. Absent for a key that is unset by default. */
  default?: OptionValue;
  description: string;
}

/** An item of `GET /api/v1/detectors`. Texts mark code with backticks. */
export interface DetectorInfo {
  id: string;
  summary: string;
  /** The default severity, which the config can change. */
  severity: Severity;
  advice: string;
  /** Exactly when it fires. */
  rule?: string;
  wrongWhen?: string;
  /** It judges a level across runs, so its incident can end at the first run after which that has fallen. */
  isRate: boolean;
  /** Its options, besides the `enabled`, `severity` and `action` that every detector takes under `detectors.<id>`. */
  options: DetectorOption[];
}

export interface ProcessInfo {
  name: string;
  kind: "observed" | "supervised";
  state: ProcessState;
  suspended_reason?: string;
  failed_reason?: string;
  /** Set if nothing will obey a pause of it. It says why, and how to attach a guard. */
  pause_warning?: string;
  /** How many runs have ended. For a supervised process, how many triggers have had their last attempt. */
  invocation_count: number;
  consecutive_failures: number;
  /** Triggers that are waiting or being run. An observed agent has no queue, so it is 0. */
  queue_size: number;
  /** How many triggers a supervised process's full queue has refused. */
  dead_letters?: number;
  open_runs: number;
  /** Anomalies since the list was last cleared. */
  health_anomalies: number;
  open_anomalies: number;
  health_status: HealthBand;
  health_score: number;
  last_seen_at?: string;
  created_at: string;
}

export interface ProcessAnomaly {
  id: string;
  type: string;
  severity: Severity;
  description: string;
  timestamp: string;
  /** Set if the trace had no times. Then `timestamp` is when the server first heard of the agent. */
  untimed?: boolean;
  /** The evidence. */
  details: JsonObject;
  run?: string;
  step?: number;
  /** The id of its incident. */
  incident?: string;
  /** Whether its incident is unresolved. */
  open: boolean;
}

export interface JournalEntry {
  /** `invocation_result`, `state_change`, `config_change`, `anomalies_cleared`, `incident_change`, `silence_change`, `dead_letter`, `error`, or at level full an event's type. */
  entry_type: string;
  timestamp: string;
  data: JsonObject;
}

export interface Paged<Item> {
  items: Item[];
  /** Pass it as `cursor` for the next, older page. Absent on the last. */
  nextCursor?: string;
}

export interface RunInfo extends Cost, RunSlice {
  agent: string;
  run: string;
  session?: string;
  parent?: string;
  /** The agent of the parent, if that is another. */
  parentAgent?: string;
  /** The model of its latest response that named one. */
  model?: string;
  /** From its latest `feedback` event. */
  score?: number;
  status: RunSummary["status"];
  willRetry: boolean;
  /** Set if a pause of its agent refused it or cut it short. Such a run is no failure. */
  paused?: boolean;
  error?: string;
  /** The strongest verdict that the server's rules called for. */
  verdict: VerdictAction;
  /** The strongest verdict that the agent really got. Absent for a run that release 0.1.0 stored. */
  given?: VerdictAction;
  /** Set if the rules objected but no verdict reached the agent, so that `verdict` only would have been given. */
  wouldHave?: boolean;
  steps: number;
  toolCalls: number;
  failedToolCalls: number;
  tokens: number;
  /** The severity of its worst finding. */
  worst?: Severity;
  imported: boolean;
  /** Set if the trace had no times. Then `startedAt` and `endedAt` are those of the import. */
  untimed?: boolean;
  /** Set if events of the run or of its family were lost. Its counts may be too low. */
  incomplete?: boolean;
  startedAt: string;
  endedAt?: string;
}

export interface RunDetail extends RunInfo {
  timeline: {
    step: number;
    event: JsonObject;
    /** What the server's rules called for. */
    verdict: Verdict;
    /** The verdict that the agent really got. */
    given: VerdictAction;
    late: boolean;
    /** Set on a call. Identical calls have the same key. */
    callKey?: string;
    /** Set on a result. */
    result?: { callStep: number; failed: boolean; blocked: boolean };
  }[];
  /** Pass it as `cursor` for the timeline's next events. Absent at its end. */
  nextCursor?: string;
  findings: Finding[];
  /** What its reply claims, held against the record. */
  claims: JudgedClaim[];
  notChecked: { type: string; reason: string }[];
  children: RunInfo[];
  /** Set if `findings` or `children` has only the latest. `listFindings` and `listRuns` page through all. */
  truncated?: boolean;
}

export interface FleetStats extends FindingStats {
  runs: Partial<Record<RunSummary["status"], number>>;
  /** With `bucket`: findings by stretch of time, oldest first. */
  overTime?: { time: string; bySeverity: Record<Severity, number> }[];
}

export interface NotificationInfo {
  id: string;
  type: string;
  agent: string;
  severity?: Severity;
  time: string;
  data: Json;
  /** Why the notification went to no destination at all. */
  suppressed?: string;
  deliveries: DeliveryInfo[];
}

/** One notification on its way to one destination. */
export interface DeliveryInfo {
  id: string;
  destination: string;
  status: "pending" | "sent" | "suppressed" | "dead";
  /** Why it was suppressed, what it waits for, or why its last try failed. */
  reason?: string;
  attempts: number;
  /** When a pending one is tried next. A past time means that it waits for its turn, and none that a try is under way. */
  nextTryAt?: string;
  updatedAt: string;
}

export interface ScoreHistory {
  agentId: string;
  points: ({ time: string } & Scores)[];
}

export interface AgentProgress extends ProgressGauges {
  agentId: string;
}

export interface PreviewTally {
  stats: FindingStats;
  alarmedRuns: number;
  verdicts: Record<VerdictAction, number>;
}

/** An agent's recent runs, replayed under its config as it is and as it would be. */
export interface ConfigPreview {
  agent: string;
  runs: number;
  /** Set if the agent has older events, which were not replayed. */
  truncated?: boolean;
  current: PreviewTally;
  proposed: PreviewTally;
  /** Findings that only the proposed config gives, and those that it no longer gives. */
  added: Finding[];
  removed: Finding[];
}

export interface ApiError {
  error: { code: string; message: string };
}
