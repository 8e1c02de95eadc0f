import type { EventInput } from "../../core/events/event.js";
import type { Json } from "../../core/events/json.js";
import type { AgentNames } from "./coding-agents/names.js";

/** Where something stands in a file. */
export interface Place {
  /** From 1. Absent in a binary file. */
  line?: number;
  /** Where one line holds many events, the way to this one, such as `messages[12]`. */
  path?: string;
}

/** One top-level JSON value of a file. The elements of a top-level array are records of their own. */
export interface TraceRecord {
  value: Json;
  place: Place;
  /** The place of element `index` of the array in this record's field `key`. */
  placeOf(key: string, index: number): Place;
}

/** Takes what a reader makes of one file. */
export interface TraceSink {
  /** The event is validated here, so a reader may pass times and numbers as the file spells them. */
  event(event: EventInput | Json, place: Place): void;
  /** Input that could not be read. It makes `scan` exit with 2. */
  problem(message: string, place?: Place): void;
  warning(message: string, place?: Place): void;
}

export interface TraceFile {
  /** As given, or `-` for standard input. */
  path: string;
  /** The file's name without its folder and extensions. */
  name: string;
  /** What this machine's hooks call the projects that a coding agent's transcript may be from. */
  agentNames?: AgentNames;
}

/** Translates the records of one file, in order. */
export interface TraceReader {
  read(record: TraceRecord): void;
  end(): void;
}

/** What the readers of one scan share. */
export interface FormatSession {
  open(file: TraceFile, sink: TraceSink): TraceReader;
  /** Called after the last file. A format whose traces span files gives its events here, to the sinks it kept. */
  finish?(): void;
  /**
   * For a format that spans files: every id that has tied, or could tie, the files read so far to another file. A large
   * scan reads files apart if they share none. Without this method, it reads all files of the format together.
   */
  keys?(): string[];
}

/** Runs a query that only reads, and gives its rows one by one. */
export type Query = (sql: string, ...parameters: unknown[]) => Iterable<Record<string, unknown>>;

/** A format's form as an SQLite database. */
export interface DatabaseForm {
  /** A database that has all of these is of the format. */
  tables: string[];
  /** The records of the sessions that were active at or after `since`, in Unix milliseconds. */
  records(query: Query, since: number): Iterable<{ value: Json; path: string }>;
}

/** A trace format. It only translates: it holds no detection and invents no events. */
export interface TraceFormat {
  /** The value of `--from`. */
  id: string;
  title: string;
  /** Whether a file that holds this record is of this format. It is asked about the file's first records in turn. */
  recognises(value: Json): boolean;
  /** Whether a run may be spread over several files, so that it is keyed by agent and id alone. */
  spansFiles?: boolean;
  /** Whether its times, and not its lines, tell the order of a run's events. */
  isUnordered?: boolean;
  /** For a format with a binary form: the records that the bytes hold, or undefined if they are something else. */
  decodeBinary?(bytes: Uint8Array): Json[] | undefined;
  /** For a format with a CSV form: the columns that show each of its tables, in lower case and without underscores. */
  columns?: string[][];
  database?: DatabaseForm;
  start(): FormatSession;
}
