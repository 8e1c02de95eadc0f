import type { Database } from "../database.js";
import type { Queries } from "../tables.js";
import type { Row } from "./row-pages.js";

/** A store as it was at one moment, however long the reading takes. */
export interface BackupSource extends Pick<Database, "label" | "tableNames"> {
  queries: Queries;
  /** Gives a table's rows a page at a time, in no particular order. */
  rows(table: string): AsyncIterable<Row[]> | Iterable<Row[]>;
  /** The highest `seq` that the table has given, even to a row that is gone, or 0 if it has given none. */
  lastSeq(table: string): Promise<number>;
}

/** One transaction on a store that no server has open. */
export interface RestoreTarget {
  database: Database;
  queries: Queries;
  /** Readies a table that has been filled, so that its next `seq` is above `lastSeq`. */
  finishTable(table: string, lastSeq: number): Promise<void>;
}

/** How backup and restore open a kind of store. Neither migrates it, and reading a source holds up no server. */
export interface StoreAccess {
  withSource<Result>(location: string, work: (source: BackupSource) => Promise<Result>): Promise<Result>;
  withTarget<Result>(location: string, work: (target: RestoreTarget) => Promise<Result>): Promise<Result>;
}
