const QUIET_MS = 1000;
const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 5000;

/** Shows how far a long task has come. A short one shows nothing. */
export class Progress {
  private dueAt: number;
  private isShown = false;

  constructor(
    private readonly stream: Pick<NodeJS.WriteStream, "write" | "isTTY">,
    private readonly describe: () => string,
    private readonly now: () => number = () => performance.now(),
  ) {
    this.dueAt = now() + (stream.isTTY ? QUIET_MS : LOG_INTERVAL_MS);
  }

  show(): void {
    if (this.now() < this.dueAt) return;
    const { isTTY } = this.stream;
    this.dueAt = this.now() + (isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS);
    const line = this.describe();
    this.stream.write(isTTY ? `\r${line}\u001b[K` : `${line}\n`);
    this.isShown = true;
  }

  clear(): void {
    if (this.isShown && this.stream.isTTY) this.stream.write("\r\u001b[K");
  }
}
