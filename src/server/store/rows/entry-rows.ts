import { setImmediate } from "node:timers/promises";
import { type SqlBool, sql } from "kysely";
import type { Entry, Sequenced } from "../records.js";
import type { EntryQuery } from "../store.js";
import type { Queries } from "../tables.js";
import { toNullableText, toText } from "./columns.js";
import { CHUNK_ENTRIES, entriesIn, isMilestone, toChunkBody, toChunks } from "./entry-chunks.js";
import { addEventIds, deleteEventIds } from "./event-id-rows.js";
import { insertRows } from "./insert-rows.js";
import { type Body, checkedLimit, firstRows } from "./selection.js";

/** A row holds one entry or a hundred, so the first few tell how many more to read at once. */
const FIRST_PAGE_ROWS = 4;
const MAX_PAGE_ROWS = 128;

export async function addEntries(queries: Queries, entries: readonly Entry[]): Promise<number> {
  const rows = toChunks(entries).map((chunk) => {
    const { agent, run, type, receivedAt } = chunk.at(-1) as Entry;
    return {
      agent: toText(agent),
      run: toNullableText(run),
      milestone: isMilestone(type) ? toText(type) : null,
      received_at: receivedAt,
      body: toChunkBody(chunk),
    };
  });
  await addEventIds(queries, entries);
  await insertRows(queries, "entries", rows);
  return rows.reduce((chars, { body }) => chars + body.length, 0);
}

/** By their rows' `seq`. Their event ids are forgotten with them. */
export async function deleteChunks(queries: Queries, seqs: readonly number[]): Promise<void> {
  if (seqs.length === 0) return;
  const rows = await queries.deleteFrom("entries").where("seq", "in", seqs).returning("body").execute();
  const entries = rows.flatMap(({ body }) => entriesIn(body));
  await deleteEventIds(queries, entries);
}

export async function listEntries(queries: Queries, query: EntryQuery): Promise<Sequenced<Entry>[]> {
  const { types, after = Number.NEGATIVE_INFINITY, keep } = query;
  const limit = checkedLimit(query.limit);
  const wanted = types && new Set(types);
  const found: Sequenced<Entry>[] = [];
  for (let rowsRead = 0, size = Math.min(limit, FIRST_PAGE_ROWS), last: Body | undefined; ; ) {
    const rows = await readChunks(queries, query, last, size);
    for (const { seq, body } of rows) {
      const entries = entriesIn(body).map((entry, index) => ({ ...entry, seq: Number(seq) * CHUNK_ENTRIES + index }));
      for (const entry of keep === "oldest" ? entries : entries.reverse()) {
        if (found.length < limit && entry.seq > after && (wanted?.has(entry.type) ?? true)) found.push(entry);
      }
      if (found.length === limit) break;
    }
    if (found.length === limit || rows.length < size) return keep === "oldest" ? found : found.reverse();
    last = rows.at(-1);
    rowsRead += rows.length;
    size = Math.min(Math.ceil(((limit - found.length) * rowsRead) / found.length), MAX_PAGE_ROWS);
    // A search for a routine type may be long.
    if (size === MAX_PAGE_ROWS) await setImmediate();
  }
}

/** The next rows that may hold what is wanted. */
function readChunks(queries: Queries, query: EntryQuery, last: Body | undefined, limit: number): Promise<Body[]> {
  const { agent, run, types, after, keep } = query;
  const firstSeq = after === undefined ? undefined : Math.floor(after / CHUNK_ENTRIES);
  const above = keep === "oldest" && last ? last.seq : firstSeq === undefined ? undefined : firstSeq - 1;
  const also = [
    ...(above === undefined ? [] : [sql<SqlBool>`seq > ${above}`]),
    ...(keep === "newest" && last ? [sql<SqlBool>`seq < ${last.seq}`] : []),
  ];
  const anyOf = { milestone: types?.every(isMilestone) ? types : undefined };
  return firstRows(
    queries,
    { table: "entries", equal: { agent }, narrow: { run }, anyOf, also },
    { by: ["seq"], direction: keep === "oldest" ? "asc" : "desc", limit },
  );
}
