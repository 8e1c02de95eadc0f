import { counted } from "../../core/events/excerpt.js";
import { Progress } from "./progress.js";

/** Reading the clock at every event would slow the scan. */
const EVENTS_BETWEEN_UPDATES = 1024;

/** Shows on standard error how many files and events have been read. */
export class ReadProgress {
  private readonly progress = new Progress(
    process.stderr,
    () => `Reading: ${this.files}${counted(this.events, "event")}`,
  );
  private files = "";
  private events = 0;
  private eventsShown = 0;

  countFiles(done: number, total: number): void {
    this.files = `${done} of ${counted(total, "file")}, `;
    this.progress.show();
  }

  countEvents(more: number): void {
    this.events += more;
    if (this.events - this.eventsShown < EVENTS_BETWEEN_UPDATES) return;
    this.eventsShown = this.events;
    this.progress.show();
  }

  clear(): void {
    this.progress.clear();
  }
}
