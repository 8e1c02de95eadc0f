import { type Insertable, sql } from "kysely";
import { batches } from "./columns.js";
import type { Queries, Tables } from "./tables.js";

export type Column<Table extends keyof Tables> = keyof Tables[Table] & string;

/** What becomes of a row whose key is taken. With no such rule, it is an error. */
type Conflict<Table extends keyof Tables> = { replaceBy: Column<Table>[] } | { skipBy: Column<Table>[] };

/** Inserts any number of rows, in order. All have the same columns. */
export async function insertRows<Table extends keyof Tables>(
  queries: Queries,
  table: Table,
  rows: readonly Insertable<Tables[Table]>[],
  conflict?: Conflict<Table>,
): Promise<void> {
  const given = rows as readonly Record<string, unknown>[];
  // PostgreSQL refuses to replace one row twice in a statement.
  const distinct = conflict && "replaceBy" in conflict ? lastOfEachKey(given, conflict.replaceBy) : given;
  for (const batch of batches(distinct)) {
    const columns = Object.keys(batch[0] ?? {});
    let insert = queries.insertInto<keyof Tables>(table).values(batch as never);
    if (conflict && "skipBy" in conflict)
      insert = insert.onConflict((on) => on.columns(conflict.skipBy as never).doNothing());
    if (conflict && "replaceBy" in conflict) {
      const others = columns.filter((column) => !conflict.replaceBy.includes(column as Column<Table>));
      const update = Object.fromEntries(others.map((column) => [column, sql.ref(`excluded.${column}`)]));
      insert = insert.onConflict((on) => on.columns(conflict.replaceBy as never).doUpdateSet(update));
    }
    await insert.execute();
  }
}

function lastOfEachKey(rows: readonly Record<string, unknown>[], key: string[]): Record<string, unknown>[] {
  return [...new Map(rows.map((row) => [key.map((column) => row[column]).join("\0"), row])).values()];
}
