import { isOwnKey, type Json } from "../events/json.js";
import { encodePiece, LONG_TEXT_CHARS, utf8View } from "../events/utf8.js";

// Two independent 32-bit lanes. These hashes are stored with events: changing them needs a new facts version.
let low = 0;
let high = 0;

/** A 64-bit fingerprint of a whole value, whatever the order of its keys. It is not cryptographic. */
export function hashJson(value: Json): string {
  start();
  mixValue(value);
  finish();
  return spell(low >>> 0, high >>> 0);
}

/** Each lane as seven digits in base 36. `toString(36)` would take longer than all the rest for a short value. */
function spell(first: number, second: number): string {
  const a = (first / 36 ** 4) | 0;
  const b = (first % 36 ** 4) | 0;
  const c = (second / 36 ** 4) | 0;
  const d = (second % 36 ** 4) | 0;
  // biome-ignore format: a row for each part
  return String.fromCharCode(
    digit(a / 1296), digit(a / 36), digit(a),
    digit(b / 46_656), digit(b / 1296), digit(b / 36), digit(b),
    digit(c / 1296), digit(c / 36), digit(c),
    digit(d / 46_656), digit(d / 1296), digit(d / 36), digit(d),
  );
}

function digit(quotient: number): number {
  const value = (quotient | 0) % 36;
  // With no branch, since the processor cannot foresee one here.
  return value + 48 + (((9 - value) >> 31) & 39);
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

/** Lets each lane stir the other. Every step can be undone, so no bit is lost. */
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
  const bytes = utf8View;
  for (let start = 0; start < text.length; ) {
    const { read, written } = encodePiece(text, start);
    start += read;
    // The same steps as `mix`, on locals. Without `| 0`, V8 boxes them in every round, which takes three times as long.
    let a = low | 0;
    let b = high | 0;
    let index = 0;
    for (const end = (written | 0) - 3; index < end; index += 4) {
      const word = bytes.getInt32(index, true);
      a = Math.imul(a ^ word, 0x9e3779b1);
      a ^= a >>> 15;
      b = Math.imul(b + word, 0x85ebca77);
      b ^= b >>> 13;
    }
    low = a;
    high = b;
    for (; index < written; index++) mix(bytes.getUint8(index));
  }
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
  for (const key in fields) {
    const field = fields[key];
    // As in JSON, a field that is not set is not there.
    if (field === undefined || !isOwnKey(fields, key)) continue;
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
