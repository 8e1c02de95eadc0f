import { type SqlBool, sql } from "kysely";
import { fromSequenced, fromText, toNullableText, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import type { Entry, Sequenced } from "./records.js";
import { firstRows } from "./selection.js";
import { groups, runStatement, textOf, variables } from "./statement.js";
import type { EntryQuery } from "./store.js";
import type { Queries } from "./tables.js";

export async function knownEventIds(queries: Queries, agent: string, ids: readonly string[]): Promise<Set<string>> {
  const known = new Set<string>();
  for (const group of groups(ids)) {
    const text = textOf(
      `known ids ${group.length}`,
      () => `select event_id from entries where agent = $1 and event_id in ${variables(group.length, 1)}`,
    );
    const rows = await runStatement<{ event_id: string }>(queries, text, [agent, ...group].map(toText));
    for (const row of rows) known.add(fromText(row.event_id));
  }
  return known;
}

export async function addEntries(queries: Queries, entries: readonly Entry[]): Promise<number> {
  const rows = entries.map((entry) => ({
    agent: toText(entry.agent),
    run: toNullableText(entry.run),
    type: toText(entry.type),
    event_id: toNullableText(entry.eventId),
    received_at: entry.receivedAt,
    body: JSON.stringify(entry),
  }));
  await insertRows(queries, "entries", rows);
  return rows.reduce((chars, { body }) => chars + body.length, 0);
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
