import type { ColumnDataType, ColumnDefinitionBuilder, RawBuilder } from "kysely";
import type { AgentWatcher } from "./agent-watcher.js";
import type { Queries } from "./tables.js";

export type Work<Result> = (queries: Queries) => Promise<Result>;

/** All that differs between SQLite and PostgreSQL. Whatever fails in the driver is thrown as a `StoreError`. */
export interface Database {
  /** Names the store in messages. It holds no password. */
  readonly label: string;
  /** For reads outside a transaction. They see only what has been committed. */
  readonly reader: Queries;
  /** For writes that commit one by one, so that a replica that freezes between them holds no lock. */
  readonly autocommit: Queries;
  readonly watcher: AgentWatcher;
  /** The database's own clock, in Unix milliseconds. */
  readonly now: RawBuilder<number>;
  /** Locking clauses of a select. `skipLocked` locks its rows and leaves out locked ones; `noDelete` only forbids their deletion. */
  readonly rowLocks: Record<"skipLocked" | "noDelete", RawBuilder<unknown>>;
  /** The options of a table whose rows hold little but their primary key. */
  readonly keysOnly: RawBuilder<unknown>;
  /** A primary key that grows and never gives a number twice. */
  readonly sequence: { type: ColumnDataType; define(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder };
  /**
   * One durable transaction, which keeps nothing if any statement fails. Transactions that share a name in `agents`
   * commit in the order in which they were asked for. An insert or update without `returning` may resolve before it
   * has run, so its count of rows means nothing.
   */
  write<Result>(work: Work<Result>, agents?: readonly string[]): Promise<Result>;
  /** As `write`, for housekeeping that takes no locks: if others change the same rows, `work` is undone and run again. */
  writeOptimistically<Result>(work: Work<Result>): Promise<Result>;
  /** Locks the names in order, against all replicas, from before the next statement until the transaction ends. */
  lock(queries: Queries, ...names: string[]): Promise<void>;
  tableNames(queries: Queries): Promise<string[]>;
  close(): Promise<void>;
}
