import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Where a text stands in the spool's file, in bytes. */
export interface Stretch {
  start: number;
  length: number;
}

/** Keeps texts in a temporary file. */
export class Spool {
  private descriptor: number | undefined;
  private size = 0;

  /** Gives what `get` needs. If the file cannot be written, that is the text itself, so that nothing is lost. */
  put(text: string): Stretch | string {
    try {
      this.descriptor ??= openNamelessFile();
      const start = this.size;
      const length = writeSync(this.descriptor, text, start);
      if (length < Buffer.byteLength(text)) return text;
      this.size += length;
      return { start, length };
    } catch {
      return text;
    }
  }

  get(kept: Stretch | string): string {
    if (typeof kept === "string") return kept;
    if (this.descriptor === undefined) throw new Error("the spool is closed");
    const bytes = Buffer.allocUnsafe(kept.length);
    return bytes.toString("utf8", 0, readSync(this.descriptor, bytes, 0, kept.length, kept.start));
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}

/** The file is deleted at once, so that nothing is left behind however the process ends. */
function openNamelessFile(): number {
  const path = join(tmpdir(), `telltale-${randomUUID()}`);
  const descriptor = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return descriptor;
}
