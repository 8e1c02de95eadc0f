import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The text itself, or its number in the spool's file. */
export type Ticket = string | number;

const MAX_CHARS_IN_MEMORY = 2 ** 22;
/** As many objects may be kept as would fill that room when packed. */
const CHARS_PER_OBJECT = 50;

/** Keeps texts for later: the first in memory, the rest in a temporary file, or in memory too if that cannot be written. */
export class Spool {
  private descriptor: number | undefined;
  /** Where each text in the file ends. */
  private readonly ends: number[] = [];

  private objectsLeft: number;

  constructor(private charsLeft = MAX_CHARS_IN_MEMORY) {
    this.objectsLeft = charsLeft / CHARS_PER_OBJECT;
  }

  /** Whether so many small objects may stay in memory as they are, which spares a small scan the packing. */
  hasRoomFor(objects: number): boolean {
    this.objectsLeft -= objects;
    return this.objectsLeft >= 0;
  }

  /** Whether memory is full, so that what is put here takes none. */
  get isSpilling(): boolean {
    return this.charsLeft < 0;
  }

  put(text: string): Ticket {
    this.charsLeft -= text.length;
    if (this.charsLeft >= 0) return text;
    try {
      this.descriptor ??= openNamelessFile();
      const start = this.ends.at(-1) ?? 0;
      const length = writeSync(this.descriptor, text, start);
      if (length === Buffer.byteLength(text)) return this.ends.push(start + length) - 1;
    } catch {
      // No temporary folder, or a full disk.
    }
    this.charsLeft = Number.POSITIVE_INFINITY;
    return text;
  }

  get(ticket: Ticket): string {
    if (typeof ticket === "string") return ticket;
    const end = this.ends[ticket];
    if (this.descriptor === undefined || end === undefined) throw new Error("the spool does not hold this text");
    const start = this.ends[ticket - 1] ?? 0;
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.toString("utf8", 0, readSync(this.descriptor, bytes, 0, bytes.length, start));
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}

/** Deleted at once, so that nothing is left behind however the process ends. */
export function openNamelessFile(): number {
  const path = join(tmpdir(), `telltale-${randomUUID()}`);
  const descriptor = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return descriptor;
}
