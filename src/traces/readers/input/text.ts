import { isAscii, isUtf8 } from "node:buffer";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** Turns the next bytes of a file into text. A character may be split between calls. */
export type Decode = (bytes: Buffer, last: boolean) => string;

/** Bytes 0x80 to 0x9F. Node 20's own decoder reads them as Latin-1 control characters. */
const WINDOWS_1252 = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";
const UTF8_SEQUENCE_OR_BYTE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\x9f]/g;

/** Without a byte-order mark, UTF-16 shows by the zero beside each of the opening ASCII characters. */
export function encodingOf(head: Buffer): Encoding {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  if (head[0] === 0xfe && head[1] === 0xff) return "utf-16be";
  if (head[0] && head[2] && head[1] === 0 && head[3] === 0 && head[5] === 0) return "utf-16le";
  return head[1] && head[3] && head[0] === 0 && head[2] === 0 && head[4] === 0 ? "utf-16be" : "utf-8";
}

/** A decoder whose text has no byte-order mark, and `\n` for every kind of line end. */
export function textDecoder(encoding: Encoding): Decode {
  const decode = encoding === "utf-8" ? utf8Decoder() : utf16Decoder(encoding);
  let atStart = true;
  let afterReturn = false;
  return (bytes, last) => {
    let text = decode(bytes, last);
    if (text === "") return text;
    if (atStart ? text[0] === "\ufeff" : afterReturn && text[0] === "\n") text = text.slice(1);
    atStart = false;
    afterReturn = text.endsWith("\r");
    return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
  };
}

function utf16Decoder(encoding: Encoding): Decode {
  const decoder = new TextDecoder(encoding);
  // Half a character at the very end is padding or a cut, so it is never flushed.
  return (bytes) => decoder.decode(bytes, { stream: true });
}

function utf8Decoder(): Decode {
  let held: Buffer = Buffer.alloc(0);
  return (next, last) => {
    const bytes = held.length === 0 ? next : Buffer.concat([held, next]);
    const end = last ? bytes.length : endOfWholeCharacters(bytes);
    held = bytes.subarray(end);
    return decodeUtf8(bytes.subarray(0, end));
  };
}

function endOfWholeCharacters(bytes: Buffer): number {
  for (let index = bytes.length - 1; index >= Math.max(0, bytes.length - 3); index--) {
    if ((bytes[index] ?? 0) >= 0xc0) return index;
  }
  return bytes.length;
}

/** Bytes that are no UTF-8 are Windows-1252, so a file that was edited in both still reads well. */
function decodeUtf8(bytes: Buffer): string {
  if (isAscii(bytes)) return bytes.toString("latin1");
  if (isUtf8(bytes)) return bytes.toString("utf8");
  return bytes
    .toString("latin1")
    .replace(UTF8_SEQUENCE_OR_BYTE, (found) =>
      found.length > 1
        ? Buffer.from(found, "latin1").toString("utf8")
        : WINDOWS_1252.charAt(found.charCodeAt(0) - 0x80),
    );
}
