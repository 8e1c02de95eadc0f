import { isOwnKey, type Json } from "../events/json.js";
import { encodePiece, LONG_TEXT_CHARS, utf8View } from "../events/utf8.js";

const DIGITS_PER_LANE = 7;
const digits: number[] = Array.from({ length: 2 * DIGITS_PER_LANE }, () => 0);

// Two independent 32-bit lanes. These hashes are stored with events: changing them needs a new facts version.
let low = 0;
let high = 0;

/** A 64-bit fingerprint of a whole value, whatever the order of its keys. It is not cryptographic. */
export function hashJson(value: Json): string {
  start();
  mixValue(value);
  finish();
  spellLane(low, 0);
  spellLane(high, DIGITS_PER_LANE);
  return String.fromCharCode(...digits);
}

/** In base 36. `toString(36)` would take longer than all the rest for a short value. */
function spellLane(lane: number, at: number): void {
  let rest = lane >>> 0;
  for (let index = at + DIGITS_PER_LANE - 1; index >= at; index--) {
    const digit = rest % 36;
    digits[index] = digit + (digit < 10 ? 48 : 87);
    rest = (rest / 36) >>> 0;
  }
}

function start(): void {
  low = 0x811c9dc5 | 0;
  high = 0x2545f491;
}

function mix(word: number): void {
  low = Math.imul(low ^ word, 0x9e3779b1);
  low ^= low >>> 15;
  high = Math.imul(high + word, 0x85ebca77);
  high ^= high >>> 13;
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
    for (let start = 0; start < length; ) {
      const { read, written } = encodePiece(text, start);
      mixBytes(utf8View, written);
      start += read;
    }
  }
  mix(length);
}

function mixBytes(bytes: DataView, count: number): void {
  let a = low;
  let b = high;
  let index = 0;
  // The same steps as `mix`, on locals, since this loop is where the time goes.
  for (; index + 4 <= count; index += 4) {
    const word = bytes.getInt32(index, true);
    a = Math.imul(a ^ word, 0x9e3779b1);
    a ^= a >>> 15;
    b = Math.imul(b + word, 0x85ebca77);
    b ^= b >>> 13;
  }
  low = a;
  high = b;
  for (; index < count; index++) mix(bytes.getUint8(index));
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
    if (!isOwnKey(fields, key)) continue;
    start();
    mixText(key);
    mixValue(fields[key] ?? null);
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
