import { setImmediate } from "node:timers/promises";
import { type SqlBool, sql } from "kysely";
import type { Entry, Sequenced } from "../records.js";
import type { EntryQuery } from "../store.js";
import type { Queries } from "../tables.js";
import { toNullableText, toText } from "./columns.js";
import { CHUNK_ENTRIES, entriesIn, isMilestone, toChunkBody, toChunks } from "./entry-chunks.js";
import { addEventIds, deleteEventIds } from "./event-id-rows.js";
import { insertRows } from "./insert-rows.js";
import { type BodyRow, checkedLimit, firstRows } from "./selection.js";

/** A row may hold one entry or over a hundred, so a query starts with a few rows and reads more each time. */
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

/** Deletes rows of `entries`, and the ids of the events in them. */
export async function deleteChunks(queries: Queries, seqs: readonly number[]): Promise<void> {
  if (seqs.length === 0) return;
  const rows = await queries.deleteFrom("entries").where("seq", "in", seqs).returning("body").execute();
  const entries = rows.flatMap(({ body }) => entriesIn(body));
  await deleteEventIds(queries, entries);
}

export async function listEntries(
  queries: Queries,
  query: EntryQuery & { limit: number },
): Promise<Sequenced<Entry>[]> {
  const found: Sequenced<Entry>[] = [];
  if (checkedLimit(query.limit) === 0) return found;
  for await (const entry of readEntries(queries, query)) if (found.push(entry) === query.limit) break;
  return query.keep === "oldest" ? found : found.reverse();
}

export async function* readEntries(queries: Queries, query: EntryQuery): AsyncGenerator<Sequenced<Entry>> {
  const { types, after = Number.NEGATIVE_INFINITY, keep } = query;
  const wanted = types && new Set(types);
  for await (const { seq, body } of matchingChunks(queries, query)) {
    const entries = entriesIn(body).map((entry, index) => ({ ...entry, seq: Number(seq) * CHUNK_ENTRIES + index }));
    const matching = entries.filter((entry) => entry.seq > after && (wanted?.has(entry.type) ?? true));
    yield* keep === "oldest" ? matching : matching.reverse();
  }
}

/** The rows that may hold wanted entries, from the end that the query keeps. */
async function* matchingChunks(queries: Queries, query: EntryQuery): AsyncGenerator<BodyRow> {
  const { agent, run, types, after, keep } = query;
  const anyOf = { milestone: types?.every(isMilestone) ? types : undefined };
  let above = after === undefined ? undefined : Math.floor(after / CHUNK_ENTRIES) - 1;
  let below: number | undefined;
  for (let limit = FIRST_PAGE_ROWS; ; limit = Math.min(limit * 4, MAX_PAGE_ROWS)) {
    const also = [
      ...(above === undefined ? [] : [sql<SqlBool>`seq > ${above}`]),
      ...(below === undefined ? [] : [sql<SqlBool>`seq < ${below}`]),
    ];
    const { rows, hasMore } = await firstRows(
      queries,
      { table: "entries", equal: { agent }, narrow: { run }, anyOf, also },
      { by: ["seq"], direction: keep === "oldest" ? "asc" : "desc", limit },
    );
    yield* rows;
    const last = rows.at(-1);
    if (last === undefined || !hasMore) return;
    if (keep === "oldest") above = last.seq;
    else below = last.seq;
    // SQLite answers at once, so a long read would otherwise keep other requests waiting.
    if (limit === MAX_PAGE_ROWS) await setImmediate();
  }
}
