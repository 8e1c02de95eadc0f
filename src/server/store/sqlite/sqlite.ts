import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type BetterSqlite from "better-sqlite3";
import { sql } from "kysely";
import type { Database } from "../database.js";
import { errorCode } from "../driver-errors.js";
import { readVersion } from "../migrate.js";
import type { Queries } from "../tables.js";
import { groupCommits } from "./sqlite-commits.js";
import { type DriverOptions, sqliteQueries } from "./sqlite-driver.js";
import { toStoreError } from "./sqlite-errors.js";
import { loadSqlite } from "./sqlite-module.js";
import { SqliteUpkeep } from "./sqlite-upkeep.js";
import { SqliteWatcher } from "./sqlite-watcher.js";

/** Below the 10 s after which OpenTelemetry exporters give up, so that they get a 503 and retry. */
export const WAIT_MS = 5000;
const PAGE_BYTES = 4096;
const IN_MEMORY = ":memory:";

const PRAGMAS = [
  "journal_mode = wal",
  "synchronous = full",
  // Deleted rows are overwritten, since they may hold unmasked text, as a trigger does.
  "secure_delete = on",
  // Undo logs stay in memory, so that ingest does not depend on a writable folder for temporary files.
  "temp_store = memory",
  // A long read makes the write-ahead log grow. This shrinks it again afterwards.
  `journal_size_limit = ${64 * 2 ** 20}`,
];

/** A restore's undo logs may be too large for memory. */
const EXCLUSIVE_PRAGMAS = ["locking_mode = exclusive", ...PRAGMAS, "temp_store = file"];

interface SqliteOptions {
  waitMs?: number;
  /** Fail as busy if any other process has the store open, and keep all others out. */
  isExclusive?: boolean;
}

/** Creates the file if need be, but does not migrate it. */
export async function openSqlite(
  location: string,
  { waitMs = WAIT_MS, isExclusive = false }: SqliteOptions = {},
): Promise<Database> {
  const Sqlite = loadSqlite();
  const path = location === IN_MEMORY ? location : resolve(location);
  const options = { label: `The store ${path}`, waitMs };
  const handles: BetterSqlite.Database[] = [];
  const connect = (): Connection => {
    // With a timeout, SQLite would wait for a lock by blocking the event loop.
    const handle = new Sqlite(path, { timeout: 0 });
    handles.push(handle);
    return { handle, queries: sqliteQueries(handle, options) };
  };
  try {
    if (path !== IN_MEMORY) {
      createPrivately(path);
      // The pragmas change the file, so a newer store or another program's database is refused before them.
      await inspectSqlite(path, options, (queries) => readVersion({ label: options.label, tableNames }, queries));
    }
    const writer = connect();
    // This must come before a new file's first page is written.
    if (path === IN_MEMORY || statSync(path).size === 0)
      await sql`pragma auto_vacuum = incremental`.execute(writer.queries);
    for (const pragma of isExclusive ? EXCLUSIVE_PRAGMAS : PRAGMAS) {
      await sql.raw(`pragma ${pragma}`).execute(writer.queries);
    }
    // With a handle of their own, reads wait for no transaction.
    return sqliteDatabase(options.label, writer, path === IN_MEMORY || isExclusive ? writer : connect());
  } catch (error) {
    for (const handle of handles) handle.close();
    throw toStoreError(options.label, error);
  }
}

interface Connection {
  handle: BetterSqlite.Database;
  queries: Queries;
}

function sqliteDatabase(label: string, writer: Connection, reader: Connection): Database {
  const watcher = new SqliteWatcher(writer.handle, reader.handle);
  const upkeep = new SqliteUpkeep(writer.handle, writer.queries);
  // Transactions run one after another, in order, and each holds the lock of the whole file. So none needs another lock.
  const write = groupCommits(writer.queries);
  return {
    label,
    reader: reader.queries,
    autocommit: writer.queries,
    watcher,
    now: sql`(unixepoch('subsec') * 1000)`,
    rowLocks: { skipLocked: sql``, noDelete: sql`` },
    keysOnly: sql`without rowid`,
    sequence: { type: "integer", define: (column) => column.primaryKey().autoIncrement() },
    write,
    writeOptimistically: write,
    lock: async () => {},
    tableNames,
    async close(): Promise<void> {
      watcher.stop();
      upkeep.stop();
      reader.handle.close();
      writer.handle.close();
    },
  };
}

/** SQLite gives its write-ahead log and shared-memory file the permissions of the database file. */
function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}

/** Reads a database file without changing a byte of it. */
export async function inspectSqlite<Result>(
  path: string,
  options: DriverOptions,
  look: (queries: Queries, handle: BetterSqlite.Database) => Promise<Result>,
): Promise<Result> {
  // A writable handle would merge a leftover log or journal into the file, and a read-only one would leave a new log
  // behind. The exception is a journal beside a file of one page: a store that crashed while it was created has one,
  // and it must be rolled back.
  // An empty log, as a killed backup leaves one, has nothing to merge, and a writable handle removes it.
  const hasLog = (statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0) > 0;
  const readonly = hasLog || (existsSync(`${path}-journal`) && statSync(path).size > PAGE_BYTES);
  const Sqlite = loadSqlite();
  let handle: BetterSqlite.Database;
  try {
    handle = new Sqlite(path, { timeout: 0, readonly });
  } catch (error) {
    throw toStoreError(options.label, error);
  }
  return look(sqliteQueries(handle, options), handle).finally(() => handle.close());
}

/** Leaves out SQLite's internal tables, which stay even when all others have been dropped. */
export async function tableNames(queries: Queries): Promise<string[]> {
  const names = sql<{ name: string }>`select name from sqlite_schema
    where type in ('table', 'view') and name not glob 'sqlite_*'`;
  return (await names.execute(queries)).rows.map(({ name }) => name);
}
