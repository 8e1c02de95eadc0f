import type { Insertable } from "kysely";
import { groups, runStatement, textOf, variables } from "../statement.js";
import type { Queries, Tables } from "../tables.js";

export type Column<Table extends keyof Tables> = keyof Tables[Table] & string;

/** What becomes of a row whose key is taken. With no such rule, it is an error. */
type Conflict<Name extends string> = { replaceBy: Name[] } | { skipBy: Name[] };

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
  const kind = `insert ${table} ${columns} ${JSON.stringify(conflict)}`;
  // PostgreSQL refuses to replace one row twice in a statement.
  const distinct = conflict && "replaceBy" in conflict ? lastOfEachKey(given, conflict.replaceBy) : given;
  for (const group of groups(distinct)) {
    const values: unknown[] = [];
    for (const row of group) for (const column of columns) values.push(row[column]);
    const text = textOf(`${kind} ${group.length}`, () => insertText(table, columns, group.length, conflict));
    await runStatement(queries, text, values);
  }
}

function insertText(table: string, columns: string[], count: number, conflict?: Conflict<string>): string {
  const rows = Array.from({ length: count }, (_, row) => variables(columns.length, row * columns.length));
  const insert = `insert into ${quoted(table)} (${columns.map(quoted)}) values ${rows}`;
  if (conflict === undefined) return insert;
  if ("skipBy" in conflict) return `${insert} on conflict (${conflict.skipBy.map(quoted)}) do nothing`;
  const others = columns.filter((column) => !conflict.replaceBy.includes(column)).map(quoted);
  const changes = others.map((column) => `${column} = excluded.${column}`);
  return `${insert} on conflict (${conflict.replaceBy.map(quoted)}) do update set ${changes}`;
}

function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

function lastOfEachKey(rows: readonly Record<string, unknown>[], key: string[]): readonly Record<string, unknown>[] {
  if (rows.length === 1) return rows;
  return [...new Map(rows.map((row) => [key.map((column) => row[column]).join("\0"), row])).values()];
}
