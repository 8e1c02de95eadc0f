import type { Entry } from "../records.js";
import { fromBody } from "./columns.js";

// A row costs several index entries, so entries that follow one another in a run share one.

/** An entry's `seq` is its row's times this, plus its place in the row. So it is part of the format. */
export const CHUNK_ENTRIES = 128;

/** These make up most of any run. Every other type is a milestone: it ends its chunk, where an index finds it. */
const ROUTINE_TYPES = new Set(["tool_call", "tool_result", "model_response"]);

export type Chunk = [Entry, ...Entry[]];

/** A chunk as JSON. What its entries share stands once, and their fields go by place: names would double the work. */
interface ChunkBody extends Pick<Entry, "agent" | "kind" | "run" | "receivedAt"> {
  /** What all its event ids begin with. */
  idStart: string;
  entries: [type: string, idEnd: string | null, time: number | null, data: Entry["data"], Entry["judged"] | null][];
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
  const idStart = startOfIds(chunk);
  const entries: ChunkBody["entries"] = chunk.map(({ type, eventId, time, data, judged }) => [
    type,
    eventId?.slice(idStart.length) ?? null,
    time ?? null,
    data,
    judged ?? null,
  ]);
  return JSON.stringify({ agent, kind, run, receivedAt, idStart, entries } satisfies ChunkBody);
}

export function entriesIn(body: string): Entry[] {
  const { agent, kind, run, receivedAt, idStart, entries } = fromBody<ChunkBody>(body);
  return entries.map(([type, idEnd, time, data, judged]) => ({
    agent,
    kind,
    run,
    receivedAt,
    type,
    eventId: idEnd === null ? undefined : idStart + idEnd,
    time: time ?? undefined,
    data,
    judged: judged ?? undefined,
  }));
}

function belongTogether(one: Entry, other: Entry): boolean {
  const isSameRun = one.agent === other.agent && one.run === other.run;
  return isSameRun && one.kind === other.kind && one.receivedAt === other.receivedAt;
}

function startOfIds(chunk: Chunk): string {
  let start: string | undefined;
  for (const { eventId } of chunk) {
    if (eventId === undefined) continue;
    start ??= eventId;
    while (eventId.slice(0, start.length) !== start) start = start.slice(0, -1);
  }
  return start ?? "";
}
