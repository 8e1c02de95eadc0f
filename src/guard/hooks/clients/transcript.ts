import { closeSync, openSync, readSync, statSync } from "node:fs";
import { type JsonObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { asObject } from "../../../traces/readers/fields.js";

// Reads a transcript that its client is still writing. One that cannot be read has no records.

/** Where a record stands, in bytes. The hook's state holds this in place of the record's text. */
export interface Span {
  from: number;
  to: number;
}

/** If more than this has been added, only the end is read, because the agent waits for the hook. */
const MAX_READ_BYTES = 2 ** 23;
const LAST_RECORDS_BYTES = 2 ** 18;
const NEWLINE = 10;

/** Gives undefined unless the path is a plain file, because opening a pipe could block for ever. */
export function fileStats(path: string | undefined): { size: number; mtimeMs: number } | undefined {
  try {
    const stats = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? stats : undefined;
  } catch {
    return undefined;
  }
}

/** The whole lines that have been added since the mark, which moves past them. A new mark starts at the end. */
export function newRecords(path: string, mark: { offset?: number }): [JsonObject, Span][] {
  const size = fileStats(path)?.size;
  if (size === undefined) return [];
  const start = Math.max(Math.min(mark.offset ?? size, size), size - MAX_READ_BYTES);
  const bytes = bytesOf(path, { from: start, to: size });
  const records: [JsonObject, Span][] = [];
  let from = 0;
  for (let to = bytes.indexOf(NEWLINE); to !== -1; to = bytes.indexOf(NEWLINE, from)) {
    const record = parsed(bytes.subarray(from, to));
    if (record) records.push([record, { from: start + from, to: start + to }]);
    from = to + 1;
  }
  mark.offset = start + from;
  return records;
}

/** Whether `newRecords` is about to skip some. */
export function isTooFarBehind(path: string, { offset = Infinity }: { offset?: number }): boolean {
  return (fileStats(path)?.size ?? 0) - offset > MAX_READ_BYTES;
}

export function lastRecords(path: string | undefined): JsonObject[] {
  const offset = Math.max(0, (fileStats(path)?.size ?? 0) - LAST_RECORDS_BYTES);
  return path === undefined ? [] : newRecords(path, { offset }).map(([record]) => record);
}

export function firstRecord(path: string | undefined): JsonObject | undefined {
  if (path === undefined || !fileStats(path)) return undefined;
  const bytes = bytesOf(path, { from: 0, to: LAST_RECORDS_BYTES });
  return parsed(bytes.subarray(0, Math.max(0, bytes.indexOf(NEWLINE))));
}

export function recordAt(path: string, span: Span): JsonObject | undefined {
  return fileStats(path) && parsed(bytesOf(path, span));
}

function parsed(line: Buffer): JsonObject | undefined {
  return asObject(parseEmbeddedJson(line.toString()));
}

function bytesOf(path: string, { from, to }: Span): Buffer {
  const bytes = Buffer.allocUnsafe(to - from);
  if (bytes.length === 0) return bytes;
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, from));
  } catch {
    return bytes.subarray(0, 0);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
