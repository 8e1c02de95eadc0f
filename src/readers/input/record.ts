import { endOfJsonString, type Json } from "../../events/json.js";
import type { Place, TraceRecord } from "../format.js";

/** A part of a file that gave no record. */
export interface Fault extends Place {
  /** `cut`: the file ends early, as one still being written does. `refused`: a limit, or damage below the text. */
  kind: "broken" | "cut" | "refused";
  message: string;
}

/** Takes the records and faults of one file, in order. */
export interface RecordSink {
  record(record: TraceRecord): void;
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

  // An arrow, so that a reader may take it out of the record.
  readonly placeOf = (key: string, index: number): Place => {
    this.elementLines ??= findElementLines(this.json, this.place.line ?? 1);
    const lines = this.elementLines.get(key) ?? [];
    const line = lines[index];
    if (line !== undefined && line !== lines[index - 1] && line !== lines[index + 1]) return { line };
    const path = `${this.place.path ? `${this.place.path}.` : ""}${key}[${index}]`;
    return line === undefined ? { ...this.place, path } : { line, path };
  };
}

/** A file may hold one array after another, each a conversation of its own. */
export function opensArray(record: TraceRecord): boolean {
  return record instanceof FileRecord && record.opensArray;
}

/** For each field of a valid JSON object that holds an array, the line on which each element starts. */
function findElementLines(json: string, firstLine: number): Map<string, number[]> {
  const linesByKey = new Map<string, number[]>();
  let lines: number[] | undefined;
  let line = firstLine;
  let depth = 0;
  let keyStart = 0;
  let elementDue = false;
  for (let index = 0; index < json.length; index++) {
    const code = json.charCodeAt(index);
    if (code <= 0x20) {
      if (code === 0x0a) line++;
      continue;
    }
    if (elementDue) lines?.push(line);
    elementDue = false;
    if (code === 0x22) {
      if (depth === 1) keyStart = index;
      index = endOfJsonString(json, index) - 1;
    } else if (code === 0x2c) {
      elementDue = depth === 2;
    } else if (code === 0x7d || code === 0x5d) {
      if (--depth === 1) lines = undefined;
    } else if ((code === 0x7b || code === 0x5b) && ++depth === 2 && code === 0x5b && json[0] === "{") {
      lines = [];
      linesByKey.set(JSON.parse(json.slice(keyStart, endOfJsonString(json, keyStart))), lines);
      elementDue = true;
    }
  }
  return linesByKey;
}
