import type { JsonObject } from "../../core/events/json.js";
import { toJson } from "../../core/events/to-json.js";
import type { ProcessRecord } from "../../supervise/process-record.js";
import type { AgentRecord } from "../store/records.js";
import type { Steering } from "./steering.js";

/** What the fleet keeps of an agent beside the engine's state. */
export type AgentNotes = {
  /** The memory of the notification plan. */
  alerts: JsonObject;
  /** The agent is known only from imports, so it pages nobody and has no metrics. */
  onlyImported?: boolean;
  /** When the last batch of an import came. Release 0.1.0 listed its open runs here, where now the engine marks them. */
  importing?: { at: number; runs?: string[] };
  /** Of a supervised process. */
  process?: ProcessRecord;
  steering?: Steering;
  /** When the agent's next tick is due. Only a tick moves this later, or a busy agent would never get one. */
  tickAt?: number;
  /** The `seq` of the latest change of the fleet's silences that its engine has been told of. */
  silenceSeq?: number;
  /** The last point of its score history. */
  scored?: { at: number; scores: string };
};

export function notesOf(record: AgentRecord | undefined): AgentNotes {
  return { alerts: {}, ...record?.notes };
}

/** A copy that may be changed. The record itself may be the one that the cache holds. */
export function copyOfNotes(record: AgentRecord | undefined): AgentNotes {
  return { alerts: {}, ...(toJson(record?.notes ?? {}) as JsonObject) };
}

/** Whether it was last saved by an earlier release. */
export function isMigrated(record: AgentRecord | undefined): boolean {
  return record?.dueAt === 0;
}
