import type { Json } from "../../../core/events/json.js";
import type { Place, TraceRecord } from "../format.js";
import { findElementLines } from "./element-lines.js";

/** A part of a file that gave no record. */
export interface Fault extends Place {
  /**
   * `cut`: the file ends early, as one still being written does. `refused`: it is past a limit, or gives no text.
   * `stray`: text between the records, such as a program's own messages.
   */
  kind: "broken" | "stray" | "cut" | "refused";
  message: string;
}

/** Takes the records and faults of one file, in order. */
export interface RecordSink {
  record(record: TraceRecord): void;
  /** Takes what is whole of a broken document, after its fault. */
  partialRecord?(record: TraceRecord): void;
  fault(fault: Fault): void;
  /** Nothing more is wanted. */
  readonly done: boolean;
}

/** A record that finds the lines of its elements only when it is asked for one. */
export class FileRecord implements TraceRecord {
  private elementLines: Map<string, number[]> | undefined;

  constructor(
    readonly value: Json,
    readonly place: Place,
    /** The record's text, if it has several lines. */
    private readonly json = "",
    /** Whether this is the first element of a top-level array. */
    readonly opensArray = false,
  ) {}

  // This is an arrow function because readers destructure the record.
  readonly placeOf = (key: string, index: number): Place => {
    this.elementLines ??= findElementLines(this.json, this.place.line ?? 1);
    const lines = this.elementLines.get(key) ?? [];
    const line = lines[index];
    if (line !== undefined && line !== lines[index - 1] && line !== lines[index + 1]) return { line };
    const path = `${this.place.path ? `${this.place.path}.` : ""}${key}[${index}]`;
    return { line: line ?? this.place.line, path };
  };
}

/** A file may hold one array after another, each a conversation of its own. */
export function opensArray(record: TraceRecord): boolean {
  return record instanceof FileRecord && record.opensArray;
}
