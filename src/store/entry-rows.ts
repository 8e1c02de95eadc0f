import { type SqlBool, sql } from "kysely";
import { batches, fromSequenced, fromText, toNullableText, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import type { Entry, Sequenced } from "./records.js";
import { firstRows } from "./selection.js";
import type { EntryQuery } from "./store.js";
import type { Queries } from "./tables.js";

export async function knownEventIds(queries: Queries, agent: string, ids: readonly string[]): Promise<Set<string>> {
  const known = new Set<string>();
  const ofAgent = queries.selectFrom("entries").select("event_id").where("agent", "=", toText(agent));
  for (const batch of batches(ids)) {
    const rows = await ofAgent.where("event_id", "in", batch.map(toText)).$castTo<{ event_id: string }>().execute();
    for (const row of rows) known.add(fromText(row.event_id));
  }
  return known;
}

export function addEntries(queries: Queries, entries: readonly Entry[]): Promise<void> {
  const rows = entries.map((entry) => ({
    agent: toText(entry.agent),
    run: toNullableText(entry.run),
    type: toText(entry.type),
    event_id: toNullableText(entry.eventId),
    received_at: entry.receivedAt,
    body: JSON.stringify(entry),
  }));
  return insertRows(queries, "entries", rows);
}

export async function listEntries(
  queries: Queries,
  { agent, run, types, after, limit, keep }: EntryQuery,
): Promise<Sequenced<Entry>[]> {
  const also = after === undefined ? [] : [sql<SqlBool>`seq > ${after}`];
  const rows = await firstRows(
    queries,
    { table: "entries", equal: { agent }, narrow: { run }, anyOf: { type: types }, also },
    { by: ["seq"], direction: keep === "oldest" ? "asc" : "desc", limit },
  );
  return (keep === "oldest" ? rows : rows.reverse()).map((row) => fromSequenced<Entry>(row));
}
