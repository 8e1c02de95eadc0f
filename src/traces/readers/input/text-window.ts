/** The part of a file's text that is in memory, with a position in it that knows its line. */
export class TextWindow {
  text = "";
  at = 0;
  private linesBefore = 0;
  private nextLineEnd = -1;

  append(more: string): void {
    this.countLines();
    this.text = this.text.slice(this.at) + more;
    this.at = 0;
    this.nextLineEnd = -1;
  }

  /** Drops what a crash, a preallocating writer or DOS leaves at the end. */
  trimPadding(): void {
    let end = this.text.length;
    while (end > this.at && "\0\x1a\n\t ".includes(this.text.charAt(end - 1))) end--;
    this.text = this.text.slice(0, end);
  }

  get remaining(): number {
    return this.text.length - this.at;
  }

  /** The line of the position, from 1. */
  get line(): number {
    this.countLines();
    return this.linesBefore + 1;
  }

  /** The end of the current line, or of the text. It is remembered, since one line may hold a million records. */
  get lineEnd(): number {
    this.countLines();
    return this.nextLineEnd;
  }

  /** The lines of ascending indexes from the position on, in one pass. */
  linesAt(indexes: number[]): number[] {
    let { line, lineEnd: end } = this;
    return indexes.map((index) => {
      for (; end < index; end = this.endOfLineAt(end + 1)) line++;
      return line;
    });
  }

  /** The index after the first match of a global or sticky pattern. */
  after(pattern: RegExp, from = this.at): number | undefined {
    pattern.lastIndex = from;
    return pattern.test(this.text) ? pattern.lastIndex : undefined;
  }

  private countLines(): void {
    if (this.nextLineEnd === -1) this.nextLineEnd = this.endOfLineAt(0);
    for (; this.nextLineEnd < this.at; this.linesBefore++) this.nextLineEnd = this.endOfLineAt(this.nextLineEnd + 1);
  }

  private endOfLineAt(index: number): number {
    const end = this.text.indexOf("\n", index);
    return end === -1 ? this.text.length : end;
  }
}
