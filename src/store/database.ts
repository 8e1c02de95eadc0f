import type { ColumnDataType, ColumnDefinitionBuilder } from "kysely";
import type { Queries } from "./tables.js";

/** The new revision of each agent that a transaction saved, and undefined for each that it deleted. */
export type AgentChanges = Map<string, string | undefined>;

export type AgentListener = (agents: readonly string[]) => void;

/** All that differs between SQL databases. Whatever fails in the driver is thrown as a `StoreError`. */
export interface Database {
  /** For messages. It holds no secret. */
  readonly label: string;
  /** Sees only what has been committed. */
  readonly reader: Queries;
  /** A primary key that grows and never gives a number twice. */
  readonly sequence: { type: ColumnDataType; define(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder };
  /** One durable transaction. If any statement fails, it keeps nothing. Listeners hear of what `work` puts in `changes`. */
  write<Result>(work: (queries: Queries, changes: AgentChanges) => Promise<Result>): Promise<Result>;
  /** Holds the name, against all replicas, until the transaction ends. */
  lock(queries: Queries, name: string): Promise<void>;
  tableNames(queries: Queries): Promise<string[]>;
  subscribe(listener: AgentListener): () => void;
  close(): Promise<void>;
}
