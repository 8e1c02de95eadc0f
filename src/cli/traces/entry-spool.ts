import { closeSync, readSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { causeOf } from "../../traces/readers/input/system-error.js";
import { openNamelessFile } from "../../traces/scan/spool.js";
import { UsageError } from "../usage-error.js";

/** Where some entries stand in the spool, in bytes. */
export type Stretches = [start: number, end: number][];

const PIECE_BYTES = 2 ** 20;

/**
 * Keeps entries in a temporary file, to be read back in another order. Readers hand over events synchronously and
 * cannot wait for a server, and a trace may be larger than memory.
 */
export class EntrySpool<Entry> {
  private readonly descriptor: number;
  private unwritten = "";
  private size = 0;
  private failure: unknown;

  constructor() {
    try {
      this.descriptor = openNamelessFile();
    } catch (error) {
      throw cannotSpool(error);
    }
  }

  /** It never throws, since a reader would take that for a fault of its file. */
  add(entry: Entry, stretches: Stretches): void {
    const line = `${JSON.stringify(entry)}\n`;
    const start = this.size;
    this.size += Buffer.byteLength(line);
    const last = stretches.at(-1);
    if (last?.[1] === start && start - last[0] < PIECE_BYTES) last[1] = this.size;
    else stretches.push([start, this.size]);
    this.unwritten += line;
    if (this.unwritten.length >= PIECE_BYTES) this.write();
  }

  *read(stretches: Stretches): Generator<Entry> {
    this.write();
    if (this.failure) throw cannotSpool(this.failure);
    for (const [start, end] of stretches) {
      const bytes = Buffer.alloc(end - start);
      readSync(this.descriptor, bytes, 0, bytes.length, start);
      for (const line of bytes.toString().trimEnd().split("\n")) yield JSON.parse(line);
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private write(): void {
    try {
      if (this.unwritten !== "" && !this.failure) writeFileSync(this.descriptor, this.unwritten);
    } catch (error) {
      this.failure = error;
    }
    this.unwritten = "";
  }
}

function cannotSpool(error: unknown): UsageError {
  return new UsageError(
    `a temporary file in ${tmpdir()} cannot be written: ${causeOf(error)}; set TMPDIR to another folder`,
  );
}
