import { counted } from "../../core/events/excerpt.js";

const QUIET_MS = 1000;
const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 5000;

/** Shows on standard error how far a long read has come. A short one shows nothing. */
export class Progress {
  files = 0;
  totalFiles: number | undefined;
  private events = 0;
  private dueAt: number;
  private isShown = false;

  constructor(
    private readonly stream: Pick<NodeJS.WriteStream, "write" | "isTTY">,
    private readonly now: () => number = () => performance.now(),
  ) {
    this.dueAt = now() + (stream.isTTY ? QUIET_MS : LOG_INTERVAL_MS);
  }

  countEvent(): void {
    // Reading the clock on every event would cost more than it shows.
    if (++this.events % 1024 === 0) this.show();
  }

  show(): void {
    if (this.now() < this.dueAt) return;
    const { isTTY } = this.stream;
    this.dueAt = this.now() + (isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS);
    const files = this.totalFiles === undefined ? "" : `${this.files} of ${counted(this.totalFiles, "file")}, `;
    const line = `Reading: ${files}${counted(this.events, "event")}`;
    this.stream.write(isTTY ? `\r${line}\u001b[K` : `${line}\n`);
    this.isShown = true;
  }

  clear(): void {
    if (this.isShown && this.stream.isTTY) this.stream.write("\r\u001b[K");
  }
}
