import { counted } from "../../core/events/excerpt.js";
import { Progress } from "./progress.js";

/** Reading the clock at every event would slow the scan. */
const EVENTS_BETWEEN_UPDATES = 1024;

/** Shows on standard error how many files and events have been read. */
export class ReadProgress {
  private readonly progress = new Progress(process.stderr, () => this.describe());
  private files: string | undefined;
  private events = 0;

  readonly countFiles = ({ files, totalFiles }: { files: number; totalFiles: number }): void => {
    this.files = `${files} of ${counted(totalFiles, "file")}`;
    this.progress.show();
  };

  countEvent(): void {
    if (++this.events % EVENTS_BETWEEN_UPDATES === 0) this.progress.show();
  }

  clear(): void {
    this.progress.clear();
  }

  private describe(): string {
    return `Reading: ${[this.files, this.events > 0 && counted(this.events, "event")].filter(Boolean).join(", ")}`;
  }
}
