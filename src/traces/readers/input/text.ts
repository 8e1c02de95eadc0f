import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { getBOMEncoding, legacyHookDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";

/** Read as UTF-8, these encodings have zeros between the letters. */
const WIDE_CHARACTERS = /^\0{0,3}(?:[^\0]{1,2}\0{1,3}){2}/;

/** Reads UTF-8, or the UTF-16 that a byte-order mark names. A byte that is not valid becomes U+FFFD. */
export const decodeText: (bytes: Uint8Array) => string = legacyHookDecode;

export { getBOMEncoding };

/** `decodeText` for what is parsed next. It throws for an encoding that would otherwise be misread. */
export function decodeDocument(bytes: Uint8Array): string {
  const text = decodeText(bytes);
  assertReadable(text);
  return text;
}

export function assertReadable(text: string): void {
  if (WIDE_CHARACTERS.test(text)) {
    throw new SyntaxError("it is UTF-16 without a byte-order mark, or UTF-32; save it as UTF-8");
  }
}

/** In bytes read as Latin-1: a character of UTF-8 beyond ASCII, or a stray byte. */
const BEYOND_ASCII = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
const UNFINISHED_CHARACTER = /(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/;
const WINDOWS_1252 = new TextDecoder("windows-1252").decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));

/**
 * Decodes the stream that begins with `head`, and makes every line end `\n`. A byte that is not UTF-8 is read as
 * Windows-1252. With U+FFFD in its place, calls that differ only in an accented letter would look the same.
 */
export class ChunkDecoder {
  hasStrayBytes = false;
  private readonly decoder: InstanceType<typeof TextDecoder>;
  private unfinished: Buffer = Buffer.alloc(0);
  private isAfterReturn = false;

  constructor(head: Buffer) {
    this.decoder = new TextDecoder(getBOMEncoding(head) ?? "utf-8");
  }

  decode(chunk: Buffer): string {
    const text = this.decoder.decode(this.decoder.encoding === "utf-8" ? this.asUtf8(chunk) : chunk, { stream: true });
    if (text === "") return text;
    const rest = this.isAfterReturn && text.startsWith("\n") ? text.slice(1) : text;
    this.isAfterReturn = text.endsWith("\r");
    return withLineFeeds(rest);
  }

  private asUtf8(chunk: Buffer): Buffer {
    const all = this.unfinished.length > 0 ? Buffer.concat([this.unfinished, chunk]) : chunk;
    const end = all.length - (UNFINISHED_CHARACTER.exec(all.subarray(-3).toString("latin1"))?.[0].length ?? 0);
    const bytes = all.subarray(0, end);
    this.unfinished = all.subarray(end);
    if (isUtf8(bytes)) return bytes;
    this.hasStrayBytes = true;
    const decoded = (found: string): string =>
      found.length > 1 ? Buffer.from(found, "latin1").toString() : WINDOWS_1252.charAt(found.charCodeAt(0));
    return Buffer.from(bytes.toString("latin1").replace(BEYOND_ASCII, decoded));
  }
}

export function withLineFeeds(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

/** A small file's text, with `\n` for every line end, and without the padding that old editors leave at its end. */
export function readTextFile(path: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: NUL and Ctrl-Z are the padding
  return withLineFeeds(decodeDocument(readFileSync(path))).replace(/(?<![\0\x1a])[\0\x1a]+\n?$/, "");
}
