// A backup is gzipped JSON lines: a header; for each table its name, then its rows; and an end.
import { pipeline, Readable } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import * as z from "zod/mini";
import { errorCode } from "../driver-errors.js";
import type { Row } from "./row-pages.js";

/** The version of the file's layout. The version of the tables in it is the header's `schema`. */
const VERSION = 1;
/** A backup of any version starts with this text. */
const OPENING = '{"format":"telltale-backup",';
const NEWLINE = 0x0a;

const count = z.int().check(z.minimum(0));
const VERSIONED = z.object({ version: count });
const HEADER = z.object({ schema: z.int().check(z.minimum(1)), createdAt: z.string() });
const LINE = z.union([
  z.object({ columns: z.array(z.string()), rows: z.array(z.array(z.unknown())) }),
  z.object({ table: z.string(), lastSeq: count }),
  z.object({ end: z.literal(true), rows: count }),
]);

export type Header = z.infer<typeof HEADER>;
/** Rows belong to the table that was named last. */
export type Part = { table: string; lastSeq: number } | { rows: Row[] };

/** The file cannot be restored. The message is written to follow the file's name. */
export class BackupFileError extends Error {
  override readonly name = "BackupFileError";
}

export function damaged(how: string): BackupFileError {
  return new BackupFileError(`is damaged: ${how}`);
}

export function writeBackup(header: Header, parts: AsyncIterable<Part>): Readable {
  async function* lines(): AsyncGenerator<string> {
    yield `${OPENING}${JSON.stringify({ version: VERSION, ...header }).slice(1)}\n`;
    let rows = 0;
    for await (const part of parts) {
      if ("rows" in part) rows += part.rows.length;
      yield `${JSON.stringify("rows" in part ? toColumns(part.rows) : part)}\n`;
    }
    yield `${JSON.stringify({ end: true, rows })}\n`;
  }
  // The fastest level is used, because a live store cannot reuse the space of deleted rows while a backup reads it.
  return pipeline(Readable.from(lines(), { highWaterMark: 1 }), createGzip({ level: 1 }), () => {});
}

/** Reads only as far as the header. `parts` throws at its end unless the file was whole. */
export async function readBackup(bytes: Readable): Promise<{ header: Header; parts: AsyncIterable<Part> }> {
  const lines = readLines(bytes);
  const first = (await lines.next()).value;
  const { version } = checked(VERSIONED, first);
  if (version > VERSION) throw fromNewer(`its format is version ${version}, and this one reads up to ${VERSION}`);
  return { header: checked(HEADER, first), parts: readParts(lines) };
}

export function fromNewer(how: string): BackupFileError {
  return new BackupFileError(`was written by a newer Telltale: ${how}. Upgrade Telltale`);
}

async function* readParts(lines: AsyncIterable<unknown>): AsyncGenerator<Part> {
  let rows = 0;
  let promised: number | undefined;
  for await (const unchecked of lines) {
    const line = checked(LINE, unchecked);
    if (promised !== undefined) throw damaged("it goes on after its end");
    if ("end" in line) promised = line.rows;
    else if ("table" in line) yield line;
    else {
      rows += line.rows.length;
      yield { rows: line.rows.map((values) => toRow(line.columns, values)) };
    }
  }
  if (promised === undefined) throw cutShort();
  if (promised !== rows) throw damaged(`it should hold ${promised} rows, and holds ${rows}`);
}

async function* readLines(bytes: Readable): AsyncGenerator<unknown> {
  let opening = "";
  let pieces: Buffer[] = [];
  const gunzip = pipeline(bytes, createGunzip({ chunkSize: 2 ** 16 }), () => {});
  try {
    for await (let chunk of gunzip as AsyncIterable<Buffer>) {
      opening += chunk.toString("latin1", 0, OPENING.length - opening.length);
      if (!OPENING.startsWith(opening)) throw notABackup();
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
        const line = Buffer.concat([...pieces, chunk.subarray(0, end)]).toString();
        [pieces, chunk] = [[], chunk.subarray(end + 1)];
        yield JSON.parse(line);
      }
      pieces.push(chunk);
    }
  } catch (error) {
    if (error instanceof SyntaxError) throw damaged("a line of it is not JSON");
    if (!errorCode(error).startsWith("Z_")) throw error;
    if (gunzip.bytesWritten === 0 && errorCode(error) === "Z_BUF_ERROR") throw new BackupFileError("is empty");
    if (errorCode(error) === "Z_BUF_ERROR") throw cutShort();
    const { message } = error as Error;
    throw message === "incorrect header check" ? notABackup() : damaged(`it cannot be decompressed (${message})`);
  }
  if (opening !== OPENING) throw gunzip.bytesWritten === 0 ? new BackupFileError("is empty") : notABackup();
  if (pieces.some((piece) => piece.length > 0)) throw cutShort();
}

function checked<Value>(schema: z.ZodMiniType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (!result.success) throw damaged("a line of it is of no known kind");
  return result.data;
}

/** JSON has no infinity, which a time may be, so that is written as ["Infinity"]. */
function toColumns(rows: Row[]): { columns: string[]; rows: unknown[][] } {
  const cell = (value: unknown): unknown =>
    typeof value === "number" && !Number.isFinite(value) ? [`${value}`] : value;
  return { columns: Object.keys(rows[0] ?? {}), rows: rows.map((row) => Object.values(row).map(cell)) };
}

function toRow(columns: string[], values: unknown[]): Row {
  if (values.length !== columns.length) throw damaged("a row of it does not fit its columns");
  const cells = values.map((value) => (Array.isArray(value) ? Number(value[0]) : value));
  return Object.fromEntries(columns.map((column, index) => [column, cells[index]]));
}

function cutShort(): BackupFileError {
  return new BackupFileError("is cut short: its end is missing. Copy it again, or use another backup");
}

function notABackup(): BackupFileError {
  return new BackupFileError("is not a file that telltale backup wrote");
}
