import { setTimeout as sleep } from "node:timers/promises";
import type BetterSqlite from "better-sqlite3";
import { sql } from "kysely";
import type { Queries } from "../tables.js";

const INTERVAL_MS = 2000;
/** A step holds the write lock while it moves this many pages. Fewer free pages than this are left for new rows. */
const STEP_PAGES = 256;
/** The value of `pragma auto_vacuum` for a file that can shrink in steps. */
const INCREMENTAL = 2;

/**
 * Gives free pages back to the disk, and empties the write-ahead log. Deleted rows are overwritten in the database
 * file, but the log keeps earlier copies of their pages until it is emptied.
 */
export class SqliteUpkeep {
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly handle: BetterSqlite.Database,
    private readonly queries: Queries,
  ) {
    this.runLater();
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private runLater(): void {
    // A round that fails, as it does while another process writes, leaves its work to the next.
    const run = (): Promise<void> => this.run().catch(() => {});
    if (this.handle.open) this.timer = setTimeout(() => run().then(() => this.runLater()), INTERVAL_MS).unref();
  }

  private async run(): Promise<void> {
    try {
      const deadline = performance.now() + INTERVAL_MS;
      while (performance.now() < deadline && (await this.betweenTransactions(() => this.shrink()))) await sleep(1);
    } finally {
      await this.betweenTransactions(() => this.handle.pragma("wal_checkpoint(truncate)"));
    }
  }

  /** Gives whether it freed any pages. */
  private shrink(): boolean {
    const read = (name: string): number => Number(this.handle.pragma(name, { simple: true }));
    if (read("auto_vacuum") !== INCREMENTAL || read("freelist_count") < STEP_PAGES) return false;
    this.handle.exec(`pragma incremental_vacuum(${STEP_PAGES})`);
    return true;
  }

  private betweenTransactions<Result>(work: () => Result): Promise<Result> {
    return this.queries.connection().execute(async () => work());
  }
}

/** Rewrites a file that cannot shrink in steps, as one of release 0.1.0 cannot. That also drops its deleted text. */
export async function makeShrinkable(queries: Queries): Promise<void> {
  const { rows } = await sql<{ auto_vacuum: number }>`pragma auto_vacuum`.execute(queries);
  if (rows[0]?.auto_vacuum === INCREMENTAL) return;
  await sql`pragma auto_vacuum = incremental`.execute(queries);
  // The copy that this makes may be too large for memory.
  await sql`pragma temp_store = file`.execute(queries);
  try {
    await sql`vacuum`.execute(queries);
  } finally {
    await sql`pragma temp_store = memory`.execute(queries);
  }
}
