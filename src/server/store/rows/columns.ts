import { createHash } from "node:crypto";
import type { Sequenced } from "../records.js";
import { DamagedRecordError } from "../store.js";

/** A statement for this many rows stays far below SQLite's and PostgreSQL's limits on variables. */
const BATCH_ROWS = 500;

const IS_PLAIN = /^[\w .:/#-]*$/;

/** Two such texts fit in an entry of a PostgreSQL index, which takes 2,704 bytes. Any 200 characters fit in one. */
const MAX_TEXT_BYTES = 1200;
/** No escape of JSON starts so. */
export const HASHED = "\\#";

/** Escapes as JSON does, because a text column can hold neither NUL nor half a surrogate pair. */
export function toWholeText(text: string): string {
  return IS_PLAIN.test(text) ? text : JSON.stringify(text).slice(1, -1);
}

/** For a column that is searched. A text too long for an index becomes its hash, which `fromText` cannot undo. */
export function toText(text: string): string {
  const whole = toWholeText(text);
  if (whole.length * 3 <= MAX_TEXT_BYTES || Buffer.byteLength(whole) <= MAX_TEXT_BYTES) return whole;
  return HASHED + createHash("sha256").update(whole).digest("base64url");
}

export function toNullableText(text: string | undefined): string | null {
  return text === undefined ? null : toText(text);
}

export function fromText(column: string): string {
  return fromBody(`"${column}"`);
}

export function fromBody<Value>(body: string): Value {
  try {
    return JSON.parse(body);
  } catch (cause) {
    throw new DamagedRecordError("A record in the store is damaged: it is not JSON.", { cause });
  }
}

export function* batches<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += BATCH_ROWS) yield rows.slice(start, start + BATCH_ROWS);
}

export function fromSequenced<Value>({ seq, body }: { seq: number; body: string }): Sequenced<Value> {
  return { ...fromBody<Value>(body), seq: Number(seq) };
}
