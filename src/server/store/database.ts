import type { ColumnDataType, ColumnDefinitionBuilder, RawBuilder } from "kysely";
import type { Queries } from "./tables.js";

/** The new revision of each agent that a transaction saved, and undefined for each that it deleted. */
export type AgentChanges = Map<string, string | undefined>;

export type Work<Result> = (queries: Queries, changes: AgentChanges) => Promise<Result>;

export type AgentListener = (agents: readonly string[]) => void;

/** All that differs between SQL databases. Whatever fails in the driver is thrown as a `StoreError`. */
export interface Database {
  /** For messages. It holds no secret. */
  readonly label: string;
  /** Sees only what has been committed. */
  readonly reader: Queries;
  /** Each statement commits by itself, so a replica that freezes holds no lock. */
  readonly direct: Queries;
  /** The database's own clock, in Unix milliseconds. */
  readonly now: RawBuilder<number>;
  /** Endings of a select. `skipping` locks its rows and leaves out locked ones; `keeping` only forbids their deletion. */
  readonly rowLocks: Record<"skipping" | "keeping", RawBuilder<unknown>>;
  /** The ending of a table whose rows hold little but their primary key. */
  readonly keysOnly: RawBuilder<unknown>;
  /** A primary key that grows and never gives a number twice. */
  readonly sequence: { type: ColumnDataType; define(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder };
  /**
   * One durable transaction. If any statement fails, it keeps nothing. Listeners hear of what `work` puts in `changes`.
   * An insert or update without `returning` may resolve before it has run, so it gives no count of rows.
   * Transactions that share a name in `agents` commit in the order in which they were asked for.
   */
  write<Result>(work: Work<Result>, agents?: readonly string[]): Promise<Result>;
  /** For housekeeping, which takes no locks: if others change the same rows meanwhile, `work` is undone and run again. */
  writeYielding<Result>(work: Work<Result>): Promise<Result>;
  /** Takes the names in order, before any later statement runs. They are held against all replicas until the end. */
  lock(queries: Queries, ...names: string[]): Promise<void>;
  tableNames(queries: Queries): Promise<string[]>;
  subscribe(listener: AgentListener): () => void;
  close(): Promise<void>;
}
