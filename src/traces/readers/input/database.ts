import type { Query, TraceFormat } from "../format.js";
import type { Recognition } from "./recognition.js";
import { FileRecord } from "./record.js";

export function isDatabase(head: Buffer): boolean {
  return head.toString("latin1", 0, 15) === "SQLite format 3";
}

/** Reads a client's SQLite database, which may be in use, row by row. Returns false if no format knows its tables. */
export async function readDatabase(
  path: string,
  formats: readonly TraceFormat[],
  since: number,
  sink: Recognition,
): Promise<boolean> {
  const { requireSqlite } = await import("./sqlite-module.js");
  const Sqlite = requireSqlite("Reading a database");
  const database = new Sqlite(path, { readonly: true, fileMustExist: true });
  try {
    const statements = new Map<string, ReturnType<typeof database.prepare<unknown[], Record<string, unknown>>>>();
    const query: Query = (sql, ...parameters) => {
      const statement = statements.get(sql) ?? database.prepare<unknown[], Record<string, unknown>>(sql);
      statements.set(sql, statement);
      return statement.iterate(...parameters);
    };
    const tables = Array.from(query("SELECT name FROM sqlite_master WHERE type = 'table'"), ({ name }) => name);
    const format = formats.find((each) => each.database?.tables.every((table) => tables.includes(table)));
    if (!format?.database) return false;
    sink.settle(format);
    for (const { value, path } of format.database.records(query, since)) sink.record(new FileRecord(value, { path }));
    return true;
  } finally {
    database.close();
  }
}
