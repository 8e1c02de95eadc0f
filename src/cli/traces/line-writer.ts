import { closeSync, openSync, writeSync } from "node:fs";
import { cannotWrite } from "./protect-inputs.js";

export const STDOUT = 1;
const BATCH_CHARS = 2 ** 16;
const FULL_PIPE_WAIT_MS = 2;

/**
 * Writes lines to a file or to standard output. Readers hand over events synchronously, so it blocks while the
 * other end is slow: a stream would queue the whole trace in memory.
 */
export class LineWriter {
  private descriptor: number | undefined;
  private batch = "";
  private failure: Error | undefined;

  /** The file is opened with the first line, so that a command with no output leaves an existing file as it was. */
  constructor(private readonly path: string | undefined) {}

  write(line: string): void {
    // Input that trickles in is passed on whenever the reading pauses.
    if (this.batch === "") setImmediate(() => this.flush());
    this.batch += `${line}\n`;
    if (this.batch.length >= BATCH_CHARS) this.flush();
  }

  /** Write errors are thrown here, not in `write`: a trace's reader would report them as a broken trace file. */
  close(): void {
    this.flush();
    if (this.descriptor !== undefined && this.path !== undefined) closeSync(this.descriptor);
    if (this.failure) throw this.failure;
  }

  private flush(): void {
    const bytes = Buffer.from(this.batch);
    this.batch = "";
    for (let written = 0; written < bytes.length && !this.failure; ) {
      try {
        this.descriptor ??= this.path === undefined ? STDOUT : openSync(this.path, "w");
        written += writeSync(this.descriptor, bytes, written);
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        // A program such as `head` closes the pipe when it has read enough.
        if (code === "EPIPE") process.exit();
        if (code === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_WAIT_MS);
        else this.failure = cannotWrite(this.path ?? "the output", error);
      }
    }
  }
}
