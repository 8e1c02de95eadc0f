import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type BetterSqlite from "better-sqlite3";
import { sql } from "kysely";
import type { AgentChanges, Database, Work } from "../database.js";
import { readVersion } from "../migrate.js";
import { StoreError } from "../store.js";
import type { Queries } from "../tables.js";
import { SqliteChanges } from "./sqlite-changes.js";
import { sharingCommits } from "./sqlite-commits.js";
import { sqliteQueries } from "./sqlite-driver.js";
import { errorCode, toStoreError } from "./sqlite-errors.js";
import { loadSqlite } from "./sqlite-module.js";
import { type TurnOptions, Turns } from "./sqlite-turns.js";

/** Below the 10 s after which OpenTelemetry exporters give up, so that they hear "try again". */
const PATIENCE_MS = 5000;
const PAGE_BYTES = 4096;
const IN_MEMORY = ":memory:";

const PRAGMAS = [
  "journal_mode = wal",
  "synchronous = full",
  // An insert of many rows keeps an undo log, which would otherwise spill into a temporary file.
  "temp_store = memory",
  // Gives back the space of a log that a long read made grow.
  `journal_size_limit = ${64 * 2 ** 20}`,
];

/** Others that have the file open hold a shared lock, which this cannot get past. Undo logs may now be large. */
const PRAGMAS_ALONE = ["locking_mode = exclusive", ...PRAGMAS, "temp_store = file"];

/** `isAlone`: it fails as busy while any other process has the store open, and keeps all others out. */
export async function openSqlite(
  location: string,
  patienceMs: number = PATIENCE_MS,
  isAlone = false,
): Promise<Database> {
  const Sqlite = loadSqlite();
  const path = location === IN_MEMORY ? location : resolve(location);
  const options = { label: `The store ${path}`, patienceMs };
  const handles: BetterSqlite.Database[] = [];
  const connect = (): Connection => {
    // No timeout: SQLite would wait for a lock by blocking the event loop.
    const handle = new Sqlite(path, { timeout: 0 });
    handles.push(handle);
    const turns = new Turns(options);
    return { handle, turns, queries: sqliteQueries(handle, turns) };
  };
  try {
    if (path !== IN_MEMORY) {
      createPrivately(path);
      await inspectSqlite(path, options, (queries) => readVersion({ label: options.label, tableNames }, queries));
    }
    const writer = connect();
    for (const pragma of isAlone ? PRAGMAS_ALONE : PRAGMAS) await sql.raw(`pragma ${pragma}`).execute(writer.queries);
    if (path === IN_MEMORY || isAlone) return sqliteDatabase(writer, writer);
    // With a handle of their own, reads wait for no transaction.
    return sqliteDatabase(writer, connect());
  } catch (error) {
    for (const handle of handles) handle.close();
    throw toStoreError(options.label, error);
  }
}

interface Connection {
  handle: BetterSqlite.Database;
  turns: Turns;
  queries: Queries;
}

function sqliteDatabase(writer: Connection, reader: Connection): Database {
  const { label } = writer.turns.options;
  const watcher = new SqliteChanges(writer.handle, reader.handle);
  const transact = sharingCommits(writer.queries);
  const writing = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  async function write<Result>(work: Work<Result>): Promise<Result> {
    if (closing) throw new StoreError(`${label} is closed.`);
    const changes: AgentChanges = new Map();
    const transaction = transact((queries) => work(queries, changes));
    writing.add(transaction);
    const result = await transaction.finally(() => writing.delete(transaction));
    watcher.committed(changes);
    return result;
  }

  return {
    label,
    reader: reader.queries,
    direct: writer.queries,
    now: sql`(unixepoch('subsec') * 1000)`,
    rowLocks: { skipping: sql``, keeping: sql`` },
    keysOnly: sql`without rowid`,
    sequence: { type: "integer", define: (column) => column.primaryKey().autoIncrement() },
    write,
    writeYielding: write,
    // Every transaction holds the lock of the whole file from its start.
    lock: async () => {},
    tableNames,
    subscribe: (listener) => watcher.subscribe(listener),
    close(): Promise<void> {
      closing ??= Promise.allSettled(writing).then(() => {
        watcher.stop();
        reader.handle.close();
        writer.handle.close();
      });
      return closing;
    },
  };
}

/** SQLite gives its other files the permissions of this one. */
function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}

/** Looks without changing a byte. */
export async function inspectSqlite<Result>(
  path: string,
  options: TurnOptions,
  look: (queries: Queries, handle: BetterSqlite.Database) => Promise<Result>,
): Promise<Result> {
  // A handle that may write would fold a log or journal into the file; one that may not would leave a new log behind.
  // A store has a journal only while its first page is written, and that one must be rolled back after a crash.
  const readonly = existsSync(`${path}-wal`) || (existsSync(`${path}-journal`) && statSync(path).size > PAGE_BYTES);
  const Sqlite = loadSqlite();
  let handle: BetterSqlite.Database;
  try {
    handle = new Sqlite(path, { timeout: 0, readonly });
  } catch (error) {
    throw toStoreError(options.label, error);
  }
  return look(sqliteQueries(handle, new Turns(options)), handle).finally(() => handle.close());
}

/** Not SQLite's own, which stay when all others have been dropped. */
export async function tableNames(queries: Queries): Promise<string[]> {
  const names = sql<{ name: string }>`select name from sqlite_schema
    where type in ('table', 'view') and name not glob 'sqlite_*'`;
  return (await names.execute(queries)).rows.map(({ name }) => name);
}
