import type { Json } from "./json.js";

// Hashes are stored with events. Any change to their values, or to these two sizes, needs a new facts version.
/** A shorter text is hashed as UTF-16, and a longer one as UTF-8. */
const LONG_TEXT_CHARS = 32;
const PIECE_BYTES = 16_384;

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz";

const encoder = new TextEncoder();
const piece = new Uint8Array(PIECE_BYTES);
const pieceView = new DataView(piece.buffer);

// The state is two 32-bit lanes.
let low = 0;
let high = 0;

/** A 64-bit fingerprint of a whole value, whatever the order of its keys. It is not cryptographic. */
export function hashJson(value: Json): string {
  start();
  mixValue(value);
  finish();
  return base36(low) + base36(high);
}

/** A fingerprint of bytes, of the same width. */
export function hashBytes(bytes: Uint8Array): string {
  start();
  mixBytes(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), bytes.length);
  mix(bytes.length);
  finish();
  return base36(low) + base36(high);
}

function base36(lane: number): string {
  let digits = "";
  for (let rest = lane >>> 0; digits.length < 7; rest = Math.floor(rest / 36)) digits = DIGITS[rest % 36] + digits;
  return digits;
}

function start(): void {
  low = 0x811c9dc5 | 0;
  high = 0x2545f491;
}

function mix(word: number): void {
  const a = Math.imul(low ^ word, 0x9e3779b1);
  const b = Math.imul((high + word) | 0, 0x85ebca77);
  low = a ^ (a >>> 15);
  high = b ^ (b >>> 13);
}

/** Mixes the two lanes into each other. Every step is reversible, so it adds no collisions. */
function finish(): void {
  low = Math.imul(low ^ (high >>> 16), 0x7feb352d);
  high = Math.imul(high ^ (low >>> 15), 0x846ca68b);
  low ^= high >>> 13;
}

function mixText(text: string): void {
  const { length } = text;
  if (length < LONG_TEXT_CHARS) {
    for (let index = 1; index < length; index += 2) mix(text.charCodeAt(index - 1) | (text.charCodeAt(index) << 16));
    if (length % 2 === 1) mix(text.charCodeAt(length - 1));
  } else {
    mixLongText(text);
  }
  mix(length);
}

function mixLongText(text: string): void {
  for (let start = 0; start < text.length; ) {
    const { read, written } = encoder.encodeInto(text.slice(start), piece);
    start += read;
    mixBytes(pieceView, written);
  }
}

function mixBytes(view: DataView, length: number): void {
  let index = 0;
  for (; index + 4 <= length; index += 4) mix(view.getInt32(index, true));
  for (; index < length; index++) mix(view.getUint8(index));
}

function mixValue(value: Json): void {
  if (typeof value === "string") {
    mix(1);
    mixText(value);
  } else if (typeof value !== "object" || value === null) {
    mix(2);
    mixText(String(value));
  } else if (Array.isArray(value)) {
    mix(3);
    for (const item of value) mixValue(item);
    mix(value.length);
  } else {
    mixFields(value);
  }
}

/** Each field is hashed alone and the hashes are added, which needs no sorting. */
function mixFields(fields: Record<string, Json>): void {
  const outerLow = low;
  const outerHigh = high;
  let sumLow = 0;
  let sumHigh = 0;
  for (const key of Object.keys(fields)) {
    const field = fields[key];
    // As in JSON, a field that is not set is not there.
    if (field === undefined) continue;
    start();
    mixText(key);
    mixValue(field);
    finish();
    sumLow = (sumLow + low) | 0;
    sumHigh = (sumHigh + high) | 0;
  }
  low = outerLow;
  high = outerHigh;
  mix(4);
  mix(sumLow);
  mix(sumHigh);
}
