import { type Silence, silenceOf } from "../../../core/engine/incidents/silences.js";
import { parentAgentOf } from "../../../core/engine/subagents.js";
import { SEVERITY_RANK } from "../../../core/events/finding.js";
import { formatTime } from "../../../core/events/time.js";
import type {
  AgentSummary,
  NotificationInfo,
  Paged,
  ProcessInfo,
  ProcessState,
  RunInfo,
} from "../../../guard/client/api.js";
import type { IncidentInfo } from "../../../guard/client/incident-api.js";
import type { Delivery, NoticeRecord } from "../../../guard/notify/records.js";
import { stateOf } from "../../../supervise/process-record.js";
import { deliveryInfo } from "../../notify/delivery-info.js";
import type { AgentRecord, IncidentRow } from "../../store/records.js";
import type { Page } from "../../store/store.js";
import { notesOf } from "../agent-notes.js";
import { coversAgent } from "../incidents/silence-reach.js";
import { wholeIncident } from "../incidents/stored-incidents.js";
import { pauseWarning } from "../steering.js";
import { storedCost } from "../stored-cost.js";
import type { ScoredRun } from "./scored-runs.js";

const WORST_INCIDENTS = 3;

export function paged<Row, Item>({ items, next }: Page<Row>, shape: (row: Row) => Item): Paged<Item> {
  return { items: items.map(shape), nextCursor: next };
}

/** `isHeld`: this server has the process's definition. Without that and without an owner, the process runs nowhere. */
export function storedState(record: AgentRecord, isHeld: boolean): ProcessState {
  const { process } = notesOf(record);
  if (process && !isHeld && process.owner === undefined) return "stopped";
  return stateOf(process?.phase ?? "running", record.reading.state === "suspended");
}

export function processInfo(record: AgentRecord, isHeld: boolean): ProcessInfo {
  const { process } = notesOf(record);
  if (process === undefined) return observedInfo(record);
  return {
    ...observedInfo(record),
    kind: "supervised",
    state: storedState(record, isHeld),
    failed_reason: process.reason,
    invocation_count: process.invocations,
    consecutive_failures: process.consecutiveFailures,
    queue_size: process.queued,
    dead_letters: process.deadLetters,
  };
}

function observedInfo(record: AgentRecord): ProcessInfo {
  const { name, reading, lastHeardAt, createdAt } = record;
  const { retried, ...ended } = reading.counters.runs;
  return {
    name,
    kind: "observed",
    state: reading.state,
    suspended_reason: reading.pauseReason,
    pause_warning: pauseWarning(notesOf(record), lastHeardAt),
    invocation_count: Object.values(ended).reduce((sum, count) => sum + count, 0),
    consecutive_failures: reading.scorecard.signals.consecutiveFailures,
    queue_size: 0,
    open_runs: reading.openRuns,
    health_anomalies: reading.listedAnomalies,
    open_anomalies: reading.openAnomalies.length,
    health_status: reading.scorecard.status,
    health_score: reading.scorecard.scores.composite,
    last_seen_at: formatTime(lastHeardAt),
    created_at: formatTime(createdAt),
  };
}

export function agentSummary(record: AgentRecord, isHeld: boolean): AgentSummary {
  const info = processInfo(record, isHeld);
  const { status, warnings, scores } = record.reading.scorecard;
  return {
    name: info.name,
    kind: info.kind,
    state: info.state,
    reason: info.state === "failed" ? info.failed_reason : info.suspended_reason,
    pauseWarning: info.pause_warning,
    status,
    warnings,
    scores,
    trend: record.overview.trend,
    openRuns: info.open_runs,
    openAnomalies: info.open_anomalies,
    unresolvedIncidents: record.reading.incidents.length,
    worstIncidents: record.reading.incidents
      .toReversed()
      .sort((one, other) => SEVERITY_RANK[other.severity] - SEVERITY_RANK[one.severity])
      .slice(0, WORST_INCIDENTS)
      .map(({ id, state, title, severity }) => ({ id, state, title, severity })),
    worstAnomalies: record.overview.anomalies,
    lastSeenAt: info.last_seen_at,
  };
}

/** `silences` are those in force. An incident is silenced only if each of its detectors is. */
export function incidentInfo(row: IncidentRow, silences: readonly Silence[]): IncidentInfo {
  const { agent, state, types, tool } = row.incident;
  const own = state === "resolved" ? [] : silences.filter((silence) => coversAgent(silence, agent));
  const covering = types.map((type) => silenceOf(own, { type, tool }));
  return { ...wholeIncident(row), silence: covering.every(Boolean) ? covering[0] : undefined };
}

export function runInfo(row: ScoredRun): RunInfo {
  const { coverage, claims, tools, receivedAt, memoryWrites, contradictions, startedAt, endedAt, costUsd, ...rest } =
    row;
  const { root, ancestors, latestAt, latestSenderTime, replayed, ...shown } = {
    ...rest,
    parentAgent: parentAgentOf(row),
  };
  // A run without times is stored as starting when it was received.
  const untimed = row.imported && startedAt === receivedAt;
  const wouldHave = row.verdict !== "allow" && (row.given === undefined ? row.imported : row.given === "allow");
  const flags = {
    ...(untimed && { untimed }),
    ...(wouldHave && { wouldHave }),
    ...(coverage.isIncomplete && { incomplete: true }),
  };
  return { ...shown, ...storedCost(row), ...flags, startedAt: formatTime(startedAt), endedAt: formatTime(endedAt) };
}

export function notificationInfo(notice: NoticeRecord & { deliveries: Delivery[] }): NotificationInfo {
  const { id, type, agent, severity, createdAt, data, suppressed } = notice;
  const deliveries = notice.deliveries.map(deliveryInfo);
  return { id, type, agent, severity, time: formatTime(createdAt), data, suppressed, deliveries };
}
