import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { onTestFinished } from "vitest";

/** Writes the rows of each table to a database that stays open, as a running client's does, and gives its path. */
export function clientDatabase(tables: Record<string, object[]>): string {
  const folder = mkdtempSync(join(tmpdir(), "telltale-"));
  const database = new Sqlite(join(folder, "client.db"));
  database.pragma("journal_mode = WAL");
  onTestFinished(() => {
    database.close();
    rmSync(folder, { recursive: true });
  });
  for (const [table, rows] of Object.entries(tables)) {
    const columns = Object.keys(rows[0]);
    database.exec(`CREATE TABLE ${table} (${columns})`);
    const insert = database.prepare(`INSERT INTO ${table} VALUES (${columns.map(() => "?")})`);
    for (const row of rows) insert.run(Object.values(row));
  }
  return database.name;
}
