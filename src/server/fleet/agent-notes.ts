import type { JsonObject } from "../../core/events/json.js";
import { toJson } from "../../core/events/to-json.js";
import type { ProcessRecord } from "../../supervise/process-record.js";
import type { AgentRecord } from "../store/records.js";

/** What the fleet keeps of an agent beside the engine's state. */
export type AgentNotes = {
  /** The memory of the notification plan. */
  alerts: JsonObject;
  /** Nothing but imports has been seen of it, so it can page nobody and has no metrics. */
  onlyImported?: boolean;
  /** When the last batch of an import came. Release 0.1.0 listed its open runs here, where now the engine marks them. */
  importing?: { at: number; runs?: string[] };
  /** Of a supervised process. */
  process?: ProcessRecord;
  /** When the clock must look at it. Only a tick puts that off, or a busy agent would never get one. */
  tickAt?: number;
  /** The last point of its score history. */
  scored?: { at: number; scores: string };
};

export function notesOf(record: AgentRecord | undefined): AgentNotes {
  return { alerts: {}, ...record?.notes };
}

/** For changing, since the record may be the one that the cache holds. */
export function copyOfNotes(record: AgentRecord | undefined): AgentNotes {
  return { alerts: {}, ...(toJson(record?.notes ?? {}) as JsonObject) };
}
