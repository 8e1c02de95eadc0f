import type { JournalEntry, NotificationInfo, Paged, ProcessInfo, RunInfo } from "../client/api.js";
import type { JsonObject } from "../events/json.js";
import { formatTime } from "../events/time.js";
import { toJson } from "../events/to-json.js";
import type { AgentRecord, Delivery, Entry, NoticeRecord, RunRow } from "../store/records.js";
import type { Page } from "../store/store.js";

export function paged<Row, Item>({ items, next }: Page<Row>, shape: (row: Row) => Item): Paged<Item> {
  return { items: items.map(shape), nextCursor: next };
}

export function processInfo({ name, reading, lastHeardAt, createdAt }: AgentRecord): ProcessInfo {
  const { retried, ...ended } = reading.counters.runs;
  return {
    name,
    kind: "observed",
    state: reading.state,
    suspended_reason: reading.pauseReason,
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

export function runInfo(row: RunRow): RunInfo {
  const { coverage, receivedAt, memoryWrites, contradictions, startedAt, endedAt, ...shown } = row;
  return { ...shown, startedAt: formatTime(startedAt), endedAt: formatTime(endedAt) };
}

export function notificationInfo(notice: NoticeRecord & { deliveries: Delivery[] }): NotificationInfo {
  const { id, type, agent, severity, createdAt, data, suppressed } = notice;
  const deliveries = notice.deliveries.map((delivery) => ({
    id: delivery.id,
    destination: delivery.destination,
    status: delivery.status,
    reason: delivery.reason,
    attempts: delivery.attempts,
    updatedAt: formatTime(delivery.updatedAt),
  }));
  return { id, type, agent, severity, time: formatTime(createdAt), data, suppressed, deliveries };
}

/** The stored types behind each kind of entry of a journal at level `checkpoint`. */
export const CHECKPOINTS: Record<string, string[]> = {
  invocation_result: ["run_end"],
  state_change: ["telltale.pause", "telltale.resume"],
  config_change: ["telltale.configure"],
  anomalies_cleared: ["telltale.clear"],
  error: ["error"],
};

export function journalEntry({ type, time, data, run }: Entry): JournalEntry {
  const entryType = Object.keys(CHECKPOINTS).find((name) => CHECKPOINTS[name]?.includes(type)) ?? type;
  const { type: _, facts, ...shown } = data;
  const byType: Record<string, object> = {
    run_end: { run, status: data.status ?? "ok", response: data.reply, error: data.error, will_retry: data.willRetry },
    "telltale.pause": { from: "running", to: "suspended", reason: data.reason },
    "telltale.resume": { from: "suspended", to: "running" },
  };
  const fields = Object.hasOwn(byType, type) ? byType[type] : shown;
  return { entry_type: entryType, timestamp: formatTime(time), data: toJson(fields) as JsonObject };
}
