import type { TimelineEntry } from "../../src/core/engine/timeline.js";
import type { AnyEvent } from "../../src/core/events/event.js";
import { parseTime } from "../../src/core/events/time.js";
import type { RunDetail } from "../../src/guard/client/api.js";
import type { PageQuery } from "../../src/guard/client/queries.js";

export type RunSummary = Omit<RunDetail, "timeline" | "nextCursor">;

/** What is known of a run. Each part keeps its identity until it changes. */
export interface LoadedRun {
  summary?: RunSummary;
  entries: readonly TimelineEntry[];
  /** The last page has come, at least once. */
  isComplete: boolean;
  /** Of the latest attempt. What came before it is kept. */
  error?: Error;
}

export const NOTHING_LOADED: LoadedRun = { entries: [], isComplete: false };

/** Small, so that there is something to read at once. */
const FIRST_PAGE = 200;
const PAGE = 1000;
const MAX_REREAD = 20;

/** Reads a run's timeline page by page, and later only what was added to it. */
export class RunLoader {
  loaded = NOTHING_LOADED;
  private cursor: string | undefined;
  /** The last page has no cursor, so this many entries after `cursor` come again. */
  private known = 0;
  private reading: Promise<void> | undefined;
  private isStale = false;
  private isClosed = false;

  constructor(
    private readonly fetchPage: (query: PageQuery) => Promise<RunDetail>,
    private readonly onChange: () => void,
  ) {}

  /** Never fails. A call during a read leads to one more read after it. */
  refresh(): Promise<void> {
    this.isStale = true;
    this.reading ??= this.catchUp();
    return this.reading;
  }

  close(): void {
    this.isClosed = true;
  }

  private async catchUp(): Promise<void> {
    do {
      this.isStale = false;
      await this.readToEnd().catch((error: Error) => this.publish({ ...this.loaded, error }));
    } while (this.isStale && !this.isClosed);
    this.reading = undefined;
  }

  private async readToEnd(): Promise<void> {
    let limit = this.loaded.summary === undefined ? FIRST_PAGE : PAGE;
    // A page that ends just short of the end gives a cursor from which to follow the run cheaply.
    if (this.known > MAX_REREAD) limit = this.known - 1;
    for (let hasMore = true; hasMore && !this.isClosed; limit = PAGE) {
      const { timeline, nextCursor, ...summary } = await this.fetchPage({ limit, cursor: this.cursor });
      const added = timeline.slice(this.known).map(entryOf);
      const before = this.loaded;
      hasMore = nextCursor !== undefined;
      this.cursor = nextCursor ?? this.cursor;
      this.known = hasMore ? Math.max(0, this.known - timeline.length) : timeline.length;
      const isSame = JSON.stringify(summary) === JSON.stringify(before.summary);
      const isComplete = before.isComplete || !hasMore;
      if (isSame && added.length === 0 && isComplete === before.isComplete && !before.error) continue;
      const entries = added.length === 0 ? before.entries : [...before.entries, ...added];
      this.publish({ summary: isSame ? before.summary : summary, entries, isComplete });
    }
  }

  private publish(loaded: LoadedRun): void {
    this.loaded = loaded;
    if (!this.isClosed) this.onChange();
  }
}

function entryOf({ event, result, ...rest }: RunDetail["timeline"][number]): TimelineEntry {
  return {
    ...rest,
    event: { ...event, time: parseTime(event.time) } as AnyEvent,
    result: result as TimelineEntry["result"],
  };
}
