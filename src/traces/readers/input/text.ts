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

/** `decodeText` for the stream that begins with `head`. Every line end becomes `\n`. */
export class ChunkDecoder {
  /** Whether a U+FFFD stands for bytes that are not UTF-8, and not for itself. */
  hasLostCharacters = false;
  private readonly decoder: InstanceType<typeof TextDecoder>;
  private previous: Buffer = Buffer.alloc(0);
  private isAfterReturn = false;

  constructor(head: Buffer) {
    this.decoder = new TextDecoder(getBOMEncoding(head) ?? "utf-8");
  }

  decode(chunk: Buffer): string {
    const text = this.decoder.decode(chunk, { stream: true });
    if (text === "") return text;
    if (this.decoder.encoding === "utf-8" && text.includes("\ufffd")) {
      this.hasLostCharacters ||= !Buffer.concat([this.previous.subarray(-2), chunk]).includes("\ufffd");
    }
    const rest = this.isAfterReturn && text.startsWith("\n") ? text.slice(1) : text;
    this.previous = chunk;
    this.isAfterReturn = text.endsWith("\r");
    return withLineFeeds(rest);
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
