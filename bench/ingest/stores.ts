import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { startPostgres } from "../../test/postgres.js";
import { inParallel, type SentBatch } from "./sending.js";

/** A kind of store: a database for the server, and tables of the same durability for bare inserts. */
export interface BenchStore {
  /** For `--database`. */
  database: string;
  /** One transaction for each batch. `keyed` has a unique index on agent and id, as any store that drops repeats needs. */
  insert(table: BareTable, batches: readonly SentBatch[]): Promise<void>;
  close(): Promise<void>;
}

export type BareTable = "plain" | "keyed";

export const STORES = { SQLite: openSqlite, PostgreSQL: openPostgres };

const TABLES = `
  create table plain (agent text not null, id text not null, body text not null);
  create table keyed (agent text not null, id text not null, body text not null);
  create unique index keyed_key on keyed (agent, id);`;

function insertText(table: BareTable, rows: number, variable: (index: number) => string): string {
  const row = (_: unknown, index: number): string => `(${[1, 2, 3].map((column) => variable(3 * index + column))})`;
  return `insert into ${table} values ${Array.from({ length: rows }, row)}`;
}

async function openSqlite(scratch: string, batchSize: number): Promise<BenchStore> {
  const handle = new Sqlite(join(scratch, "bare.db"));
  handle.exec(`pragma journal_mode = wal; pragma synchronous = full; ${TABLES}`);
  return {
    database: join(scratch, "telltale.db"),
    async insert(table, batches): Promise<void> {
      const statement = handle.prepare(insertText(table, batchSize, () => "?"));
      for (const { columns } of batches) statement.run(columns);
    },
    close: async () => void handle.close(),
  };
}

async function openPostgres(_scratch: string, batchSize: number): Promise<BenchStore> {
  const postgres = await startPostgres({ fsync: true });
  const pool = new pg.Pool({ connectionString: await postgres.createDatabase(), ssl: false }).on("error", () => {});
  await pool.query(TABLES);
  return {
    database: await postgres.createDatabase(),
    insert(table, batches): Promise<void> {
      const text = insertText(table, batchSize, (index) => `$${index}`);
      return inParallel(batches, ({ columns }) => pool.query({ name: table, text, values: columns }));
    },
    close: () => pool.end().finally(() => postgres.close()),
  };
}
