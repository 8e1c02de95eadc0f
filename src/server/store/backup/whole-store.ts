import type { Database } from "../database.js";
import type { Queries } from "../tables.js";
import type { Row } from "./rows.js";

/** A store as it was at one moment, however long the reading takes. */
export interface FrozenStore extends Pick<Database, "label" | "tableNames"> {
  queries: Queries;
  /** A few at a time, in no order. */
  rows(table: string): AsyncIterable<Row[]> | Iterable<Row[]>;
  /** The highest `seq` that the table has given, even to a row that is gone. 0 if none. */
  lastSeq(table: string): Promise<number>;
}

/** One transaction on a store that no server has open. */
export interface SeizedStore {
  database: Database;
  queries: Queries;
  /** Readies a table that has been filled: its next `seq` is above `lastSeq`. */
  settle(table: string, lastSeq: number): Promise<void>;
}
