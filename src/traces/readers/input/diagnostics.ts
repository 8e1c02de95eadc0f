import { counted } from "../../../core/events/excerpt.js";
import type { TraceConsumer } from "../consumer.js";
import type { Place } from "../format.js";

type Level = "problem" | "warning";

const MAX_PER_FILE = 20;

/** Passes on the first problems and warnings of one file, and only counts the rest. */
export class FileDiagnostics {
  readonly counts = { problem: 0, warning: 0 };

  constructor(
    private readonly source: string,
    private readonly consumer: TraceConsumer,
  ) {}

  report(level: Level, message: string, place?: Place): void {
    if (++this.counts[level] <= MAX_PER_FILE) this.consumer[level]({ source: this.source, ...place, message });
  }

  close(): void {
    for (const level of ["problem", "warning"] as const) {
      const more = this.counts[level] - MAX_PER_FILE;
      if (more > 0) this.consumer[level]({ source: this.source, message: `and ${counted(more, `more ${level}`)}` });
    }
  }
}
