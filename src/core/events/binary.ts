import { hashBytes, hashJson } from "./hash.js";

// No rule can read binary data, and as text or JSON it takes many times its size. So a note of its size and hash stands
// in for it, which still tells equal data from different data.

/** Encoded data of this length would be cut in a stored event anyway. */
const MIN_ENCODED_CHARS = 16_384;
/** Longer data that is not UTF-8 is no message in an old encoding. */
const MAX_LATIN1_BYTES = 65_536;
const PROBE_CHARS = 256;

const BASE64_RUN = /[\w+/-]*={0,2}/y;
const BASE64_CHARACTER = /[\w+/-]/;
/** Mail and the `base64` command break lines after 76 characters, and PEM after 64. The bound spares V8's stack. */
const BASE64_LINES = /\n(?:[A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{12})?\r?\n){1,20000}/g;
/** What `JSON.stringify` makes of a Buffer and of a typed array, as frameworks pass them on. */
const JSON_BYTES = /\{"(?:type":"Buffer","data":\[[\d,]*\]|0":[-\d.e]+,"1":[-\d.e",:]*)\}/g;

const blobNumbers = new WeakMap<Blob, number>();
let blobCount = 0;

/** The text that the bytes spell, or else a note. */
export function describeBytes(bytes: Uint8Array): string {
  const text = hasControlByte(bytes) ? undefined : readText(bytes, MAX_LATIN1_BYTES);
  return text === undefined ? note(`${bytes.length} bytes`, hashBytes(bytes)) : withoutEncodedBinary(text);
}

/** Bytes that are not UTF-8 become one character each, so that none is lost. */
export function decodeBytes(bytes: Uint8Array): string {
  return readText(bytes, bytes.length) ?? "";
}

/** A Blob's content can only be awaited, so each Blob gets a number. Otherwise any two would be equal. */
export function describeBlob(blob: Blob): string {
  if (!blobNumbers.has(blob)) blobNumbers.set(blob, ++blobCount);
  return note(`${blob.size} bytes`, `Blob ${blobNumbers.get(blob)}`);
}

/** The bytes of `{ type: "Buffer", data: [...] }`, which is a Buffer that has been through JSON. */
export function bytesOfJsonBuffer(value: object): Uint8Array | undefined {
  if (!("data" in value && "type" in value)) return undefined;
  const { type, data } = value;
  if (type !== "Buffer" || !Array.isArray(data) || Object.keys(value).length > 2) return undefined;
  for (let index = 0; index < data.length; index++) {
    if (typeof data[index] !== "number" || (data[index] & 255) !== data[index]) return undefined;
  }
  return new Uint8Array(data);
}

/** Puts a note in place of each long run of base64, and of each long Buffer that is written out as JSON. */
export function withoutEncodedBinary(text: string): string {
  if (text.length < MIN_ENCODED_CHARS) return text;
  return withoutBase64(text)
    .replace(BASE64_LINES, (lines) => (isLongBase64(lines) ? `\n${noteOfEncoded(lines)}\n` : lines))
    .replace(JSON_BYTES, (json) => (json.length < MIN_ENCODED_CHARS ? json : `"${noteOfEncoded(json)}"`));
}

/** A run that is long enough covers one of a few evenly spaced places, so the rest of the text need not be read. */
function withoutBase64(text: string): string {
  let kept = "";
  let copiedTo = 0;
  for (let place = 0; place < text.length; place += MIN_ENCODED_CHARS / 2) {
    BASE64_RUN.lastIndex = place;
    BASE64_RUN.test(text);
    const end = BASE64_RUN.lastIndex;
    if (end - place < PROBE_CHARS) continue;
    let start = place;
    while (start > copiedTo && BASE64_CHARACTER.test(text.charAt(start - 1))) start--;
    // The letter of an escape such as `\n` belongs to the JSON around the run.
    if (text[start - 1] === "\\") start += text[start] === "u" ? 5 : 1;
    const run = text.slice(start, end);
    place = end;
    if (!isLongBase64(run)) continue;
    kept += text.slice(copiedTo, start) + noteOfEncoded(run);
    copiedTo = end;
  }
  return kept + text.slice(copiedTo);
}

function isLongBase64(run: string): boolean {
  return run.length >= MIN_ENCODED_CHARS && /[a-z]/.test(run) && /[A-Z]/.test(run) && /\d/.test(run);
}

function noteOfEncoded(encoded: string): string {
  return note(`${encoded.length} characters`, hashJson(encoded));
}

function note(size: string, identity: string): string {
  return `[binary: ${size}, ${identity}]`;
}

/** Text has no control characters but the bell, backspace, white space and the escape of colour codes. */
function hasControlByte(bytes: Uint8Array): boolean {
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index] as number;
    if (byte < 32 && (byte < 7 || byte > 13) && byte !== 27) return true;
  }
  return false;
}

function readText(bytes: Uint8Array, maxLatin1Bytes: number): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return bytes.length > maxLatin1Bytes ? undefined : new TextDecoder("latin1").decode(bytes);
  }
}
