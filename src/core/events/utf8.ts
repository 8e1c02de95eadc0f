/** Below this, encoding a text costs more than it saves. */
export const LONG_TEXT_CHARS = 32;

const encoder = new TextEncoder();
const buffer = new ArrayBuffer(16_384);
const utf8Bytes = new Uint8Array(buffer);

/** The piece of text that was last encoded. A loop over it is several times faster than one over `charCodeAt`. */
export const utf8View = new DataView(buffer);

/** Puts as much of `text`, from the index `start`, into `utf8View` as fits. */
export function encodePiece(text: string, start: number): { read: number; written: number } {
  return encoder.encodeInto(start === 0 ? text : text.slice(start), utf8Bytes);
}
