import type { Entry } from "../records.js";
import { fromBody } from "./columns.js";

// Consecutive entries of a run share a row, since each row costs several index entries. On PostgreSQL, a row for each
// entry measured 10% more CPU for ingest.

/** An entry's `seq` is its row's `seq` times this, plus its index in the row. So this number can never change. */
export const CHUNK_ENTRIES = 128;

/** These make up most of any run. Every other type is a milestone: it ends its chunk, where an index finds it. */
const ROUTINE_TYPES = new Set(["tool_call", "tool_result", "model_response"]);

export type Chunk = [Entry, ...Entry[]];

/** A chunk as it is stored: the fields that its entries share, and a tuple with the rest of each. */
interface ChunkBody extends Pick<Entry, "agent" | "kind" | "run" | "receivedAt"> {
  /** Rows written by 0.1.0 have this prefix cut off each of their event ids. */
  idStart?: string;
  entries: [type: string, id: string | null, time: number | null, data: Entry["data"], Entry["judged"] | null][];
}

export function isMilestone(type: string): boolean {
  return !ROUTINE_TYPES.has(type);
}

export function toChunks(entries: readonly Entry[]): Chunk[] {
  const chunks: Chunk[] = [];
  let open: Chunk | undefined;
  for (const entry of entries) {
    if (open && belongTogether(open[0], entry)) open.push(entry);
    else {
      open = [entry];
      chunks.push(open);
    }
    if (open.length === CHUNK_ENTRIES || isMilestone(entry.type)) open = undefined;
  }
  return chunks;
}

export function toChunkBody(chunk: Chunk): string {
  const [{ agent, kind, run, receivedAt }] = chunk;
  const entries: ChunkBody["entries"] = chunk.map(({ type, eventId, time, data, judged }) => [
    type,
    eventId ?? null,
    time ?? null,
    data,
    judged ?? null,
  ]);
  return JSON.stringify({ agent, kind, run, receivedAt, entries } satisfies ChunkBody);
}

export function entriesIn(body: string): Entry[] {
  const { agent, kind, run, receivedAt, idStart = "", entries } = fromBody<ChunkBody>(body);
  return entries.map(([type, id, time, data, judged]) => ({
    agent,
    kind,
    run,
    receivedAt,
    type,
    eventId: id === null ? undefined : idStart + id,
    time: time ?? undefined,
    data,
    judged: judged ?? undefined,
  }));
}

function belongTogether(one: Entry, other: Entry): boolean {
  const isSameRun = one.agent === other.agent && one.run === other.run;
  return isSameRun && one.kind === other.kind && one.receivedAt === other.receivedAt;
}
