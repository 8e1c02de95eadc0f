import type { Insertable } from "kysely";
import { runStatement } from "../statement.js";
import type { Queries, Tables } from "../tables.js";
import { batches } from "./columns.js";

export type Column<Table extends keyof Tables> = keyof Tables[Table] & string;

/** What to do with a row whose key is stored already. Without such a rule, the insert fails. */
type Conflict<Name extends string> = { replaceBy: Name[]; keep?: Name[] } | { skipBy: Name[] };

/** Inserts any number of rows, in order. All have the same columns. */
export async function insertRows<Table extends keyof Tables>(
  queries: Queries,
  table: Table,
  rows: readonly Insertable<Tables[Table]>[],
  conflict?: Conflict<Column<Table>>,
): Promise<void> {
  const given = rows as readonly Record<string, unknown>[];
  if (given[0] === undefined) return;
  const columns = Object.keys(given[0]);
  // PostgreSQL refuses to replace one row twice in a statement.
  const distinct = conflict && "replaceBy" in conflict ? lastOfEachKey(given, conflict.replaceBy) : given;
  for (const batch of batches(distinct)) {
    const values: unknown[] = [];
    for (const row of batch) for (const column of columns) values.push(row[column]);
    await runStatement(queries, insertText(table, columns, batch.length, conflict), values);
  }
}

function insertText(table: string, columns: string[], count: number, conflict?: Conflict<string>): string {
  let variable = 0;
  const rows = Array.from({ length: count }, () => `(${columns.map(() => `$${++variable}`)})`);
  const insert = `insert into ${quoted(table)} (${columns.map(quoted)}) values ${rows}`;
  if (conflict === undefined) return insert;
  if ("skipBy" in conflict) return `${insert} on conflict (${conflict.skipBy.map(quoted)}) do nothing`;
  const kept = [...conflict.replaceBy, ...(conflict.keep ?? [])];
  const others = columns.filter((column) => !kept.includes(column)).map(quoted);
  const changes = others.map((column) => `${column} = excluded.${column}`);
  return `${insert} on conflict (${conflict.replaceBy.map(quoted)}) do update set ${changes}`;
}

function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

function lastOfEachKey(rows: readonly Record<string, unknown>[], key: string[]): readonly Record<string, unknown>[] {
  return [...new Map(rows.map((row) => [key.map((column) => row[column]).join("\0"), row])).values()];
}
