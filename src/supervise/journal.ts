import type { JsonObject } from "../core/events/json.js";
import { formatTime } from "../core/events/time.js";
import { toJson } from "../core/events/to-json.js";
import type { JournalEntry } from "../guard/client/api.js";
import type { JournalQuery } from "../guard/client/queries.js";

export type JournalLevel = "none" | "checkpoint" | "full";

export interface JournalSource {
  type: string;
  time: number;
  data: JsonObject;
  run?: string;
}

export const DEFAULT_JOURNAL_LIMIT = 100;

/** The stored types behind each kind of entry at level `checkpoint`. */
const CHECKPOINTS: Record<string, string[]> = {
  invocation_result: ["run_end"],
  state_change: ["telltale.pause", "telltale.resume", "telltale.state"],
  config_change: ["telltale.configure"],
  anomalies_cleared: ["telltale.clear"],
  incident_change: ["telltale.incident"],
  silence_change: ["telltale.silence"],
  dead_letter: ["telltale.dead_letter"],
  error: ["error"],
};

/** The stored types that match a query, or undefined for all types. Dead letters are shown at every level. */
export function typesFor({ type, level }: JournalQuery, own: JournalLevel): string[] | undefined {
  const ofType = type === undefined ? undefined : Object.hasOwn(CHECKPOINTS, type) ? CHECKPOINTS[type] : [type];
  if (own === "none") return type === undefined || type === "dead_letter" ? CHECKPOINTS.dead_letter : [];
  return ofType ?? ((level ?? own) === "full" ? undefined : Object.values(CHECKPOINTS).flat());
}

export function journalEntry({ type, time, data, run }: JournalSource): JournalEntry {
  const entryType = Object.keys(CHECKPOINTS).find((name) => CHECKPOINTS[name]?.includes(type)) ?? type;
  const { type: _, facts, ...shown } = data;
  const byType: Record<string, object> = {
    run_end: {
      run,
      status: data.status ?? "ok",
      response: data.reply,
      error: data.error,
      will_retry: data.willRetry,
      paused: data.paused,
    },
    "telltale.pause": { from: "running", to: "suspended", reason: data.reason },
    "telltale.resume": { from: "suspended", to: "running" },
  };
  const fields = Object.hasOwn(byType, type) ? byType[type] : shown;
  return { entry_type: entryType, timestamp: formatTime(time), data: toJson(fields) as JsonObject };
}
