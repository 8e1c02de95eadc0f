import { setImmediate } from "node:timers/promises";
import { type SqlBool, sql } from "kysely";
import { batches, fromBody, fromText, toNullableText, toText } from "./columns.js";
import { CHUNK_ENTRIES, type Chunk, entriesIn, isMilestone, toChunks } from "./entry-chunks.js";
import { insertRows } from "./insert-rows.js";
import type { Entry, Sequenced } from "./records.js";
import { type Body, checkedLimit, firstRows } from "./selection.js";
import { groups, runStatement, textOf, variables } from "./statement.js";
import type { EntryQuery } from "./store.js";
import type { Queries } from "./tables.js";

/** A row holds one entry or a hundred, so the first few tell how many more to read at once. */
const FIRST_PAGE_ROWS = 4;
const MAX_PAGE_ROWS = 128;

export async function knownEventIds(queries: Queries, agent: string, ids: readonly string[]): Promise<Set<string>> {
  const known = new Set<string>();
  for (const group of groups(ids)) {
    const text = textOf(
      `known ids ${group.length}`,
      () => `select id from event_ids where agent = $1 and id in ${variables(group.length, 1)}`,
    );
    const rows = await runStatement<{ id: string }>(queries, text, [agent, ...group].map(toText));
    for (const { id } of rows) known.add(fromText(id));
  }
  return known;
}

export async function addEntries(queries: Queries, entries: readonly Entry[]): Promise<number> {
  const chunks = toChunks(entries);
  const rows = chunks.map((chunk) => {
    const type = chunk.entries.at(-1)?.type;
    return {
      agent: toText(chunk.agent),
      run: toNullableText(chunk.run),
      milestone: type !== undefined && isMilestone(type) ? toText(type) : null,
      received_at: chunk.receivedAt,
      body: JSON.stringify(chunk),
    };
  });
  await insertRows(queries, "event_ids", chunks.flatMap(idRows));
  await insertRows(queries, "entries", rows);
  return rows.reduce((chars, { body }) => chars + body.length, 0);
}

/** By their rows' `seq`. Their event ids are forgotten with them. */
export async function deleteChunks(queries: Queries, seqs: readonly number[]): Promise<void> {
  if (seqs.length === 0) return;
  const idsByAgent = new Map<string, string[]>();
  for (const { body } of await queries.deleteFrom("entries").where("seq", "in", seqs).returning("body").execute()) {
    for (const { agent, id } of idRows(fromBody<Chunk>(body))) {
      if (idsByAgent.get(agent)?.push(id) === undefined) idsByAgent.set(agent, [id]);
    }
  }
  for (const [agent, ids] of idsByAgent) {
    for (const batch of batches(ids)) {
      await queries.deleteFrom("event_ids").where("agent", "=", agent).where("id", "in", batch).execute();
    }
  }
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

function idRows({ agent, entries }: Chunk): { agent: string; id: string }[] {
  const column = toText(agent);
  const rows: { agent: string; id: string }[] = [];
  for (const { eventId } of entries) if (eventId !== undefined) rows.push({ agent: column, id: toText(eventId) });
  return rows;
}
