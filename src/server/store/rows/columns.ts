import { createHash } from "node:crypto";
import type { Sequenced } from "../records.js";
import { DamagedRecordError } from "../store.js";

/** Each length of a list makes a statement of its own, so this also bounds how many there are to keep prepared. */
const BATCH_ROWS = 100;

/** An entry of a PostgreSQL index holds 2,704 bytes, so two texts of this size fit. No 200 characters escape to more. */
const MAX_TEXT_BYTES = 1200;
/** Marks a hashed text. No escaped text can start with it, since JSON has no such escape. */
export const HASHED = "\\#";

/** Escapes as JSON does, because a text column can hold neither NUL nor half a surrogate pair. */
export function toWholeText(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Escapes a text for an indexed column. A text too long for an index becomes its hash, which `fromText` cannot undo. */
export function toText(text: string): string {
  return toBoundedText(text, MAX_TEXT_BYTES);
}

export function toBoundedText(text: string, maxBytes: number): string {
  const whole = toWholeText(text);
  if (Buffer.byteLength(whole) <= maxBytes) return whole;
  return HASHED + createHash("sha256").update(whole).digest("base64url");
}

export function toNullableText(text: string | undefined): string | null {
  return text === undefined ? null : toText(text);
}

export function fromText(column: string): string {
  return fromBody(`"${column}"`);
}

/**
 * The body of a record with unmasked text. SQLite keeps the start of a row in a page that it shares with others, and
 * may leave copies there when it moves rows. After a page of spaces, the text has pages of its own, which deletion overwrites.
 */
export function toErasableBody(record: object): string {
  return " ".repeat(4096) + JSON.stringify(record);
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
