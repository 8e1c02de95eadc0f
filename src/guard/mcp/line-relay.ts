import { Transform, type TransformCallback } from "node:stream";

const NEWLINE = 0x0a;

/** Gives the text to send in a line's place, "" to send nothing, or undefined to send its very bytes. */
export type LineEditor = (line: string) => string | undefined;

/** Passes bytes on, and shows each whole line to an editor first. A line too long to hold streams through unseen. */
export class LineRelay extends Transform {
  private held: Buffer[] = [];
  private heldBytes = 0;
  private isInLongLine = false;
  private inserted: string[] = [];
  private isOver = false;

  constructor(
    private readonly edit: LineEditor,
    private readonly maxLineBytes: number,
    /** Called after a line that passed unseen. */
    private readonly onGap?: () => void,
    /** Called before the stream ends, while lines can still be inserted. */
    private readonly onEnd?: () => void,
  ) {
    super();
  }

  /** Sends a line of our own, between two of the stream's. */
  insert(line: string): void {
    if (this.isInLongLine) this.inserted.push(line);
    else if (!this.isOver) this.push(line);
  }

  override _transform(chunk: Buffer, _encoding: BufferEncoding, done: TransformCallback): void {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline === -1 ? chunk.length : newline + 1;
      this.held.push(chunk.subarray(start, end));
      this.heldBytes += end - start;
      this.isInLongLine ||= this.heldBytes > this.maxLineBytes;
      if (this.isInLongLine || newline !== -1) this.release();
      if (newline !== -1) this.endLine();
      start = end;
    }
    done();
  }

  override _flush(done: TransformCallback): void {
    if (this.heldBytes > 0) this.release();
    this.onEnd?.();
    this.isOver = true;
    done();
  }

  private release(): void {
    const bytes = Buffer.concat(this.held);
    this.held = [];
    this.heldBytes = 0;
    const edited = this.isInLongLine ? undefined : this.edit(bytes.toString());
    if (edited !== "") this.push(edited ?? bytes);
  }

  private endLine(): void {
    if (this.isInLongLine) this.onGap?.();
    this.isInLongLine = false;
    for (const line of this.inserted.splice(0)) this.push(line);
  }
}
