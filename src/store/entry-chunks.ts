import { fromBody } from "./columns.js";
import type { Entry } from "./records.js";

// A row costs several index entries, so entries that follow one another in a run share one.

/** An entry's `seq` is its row's times this, plus its place in the row. So it is part of the format. */
export const CHUNK_ENTRIES = 128;

/** These make up most of any run. Every other type is a milestone: it ends its chunk, where an index finds it. */
const ROUTINE_TYPES = new Set(["tool_call", "tool_result", "model_response"]);

export interface Chunk extends Pick<Entry, "agent" | "kind" | "run" | "receivedAt"> {
  entries: Pick<Entry, "type" | "eventId" | "time" | "data" | "judged">[];
}

export function isMilestone(type: string): boolean {
  return !ROUTINE_TYPES.has(type);
}

export function toChunks(entries: readonly Entry[]): Chunk[] {
  const chunks: Chunk[] = [];
  let open: Chunk | undefined;
  for (const { agent, kind, run, receivedAt, type, eventId, time, data, judged } of entries) {
    if (open?.agent !== agent || open.kind !== kind || open.run !== run || open.receivedAt !== receivedAt) {
      open = { agent, kind, run, receivedAt, entries: [] };
      chunks.push(open);
    }
    if (open.entries.push({ type, eventId, time, data, judged }) === CHUNK_ENTRIES || isMilestone(type))
      open = undefined;
  }
  return chunks;
}

export function entriesIn(body: string): Entry[] {
  const { entries, ...shared } = fromBody<Chunk>(body);
  return entries.map((entry) => ({ ...shared, ...entry }));
}
