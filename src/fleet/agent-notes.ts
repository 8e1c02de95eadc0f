import type { JsonObject } from "../events/json.js";
import type { AgentRecord } from "../store/records.js";

/** What the fleet keeps of an agent beside the engine's state. */
export type AgentNotes = {
  /** The memory of the notification plan. */
  alerts: JsonObject;
  /** Nothing but imports has been seen of it, so it can page nobody and has no metrics. */
  onlyImported?: boolean;
  /** Runs that an import has left open, and when its last batch came. */
  importing?: { runs: string[]; at: number };
  /** The last point of its score history. */
  scored?: { at: number; scores: string };
};

export function notesOf(record: AgentRecord | undefined): AgentNotes {
  return { alerts: {}, ...record?.notes };
}
