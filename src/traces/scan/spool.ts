import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A text itself, or the bytes of a spool's file that hold it. Any thread of the process can read it. */
export type SpooledText = string | { descriptor: number; start: number; length: number };

/** Keeps texts in a temporary file. */
export class Spool {
  private descriptor: number | undefined;
  private size = 0;

  /** If the file cannot be written, the text stays in memory, so that nothing is lost. */
  put(text: string): SpooledText {
    try {
      this.descriptor ??= openNamelessFile();
      const start = this.size;
      const length = writeSync(this.descriptor, text, start);
      if (length < Buffer.byteLength(text)) return text;
      this.size += length;
      return { descriptor: this.descriptor, start, length };
    } catch {
      return text;
    }
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}

/** The text's spool must still be open. */
export function readSpooled(text: SpooledText): string {
  if (typeof text === "string") return text;
  const { descriptor, start, length } = text;
  const bytes = Buffer.allocUnsafe(length);
  return bytes.toString("utf8", 0, readSync(descriptor, bytes, 0, length, start));
}

/** The file is deleted at once, so that nothing is left behind however the process ends. */
function openNamelessFile(): number {
  const path = join(tmpdir(), `telltale-${randomUUID()}`);
  const descriptor = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return descriptor;
}
