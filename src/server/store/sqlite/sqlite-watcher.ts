import type BetterSqlite from "better-sqlite3";
import { AgentWatcher } from "../agent-watcher.js";
import { type RevisionRow, SELECT_REVISIONS, toRevisions } from "../rows/agent-names.js";

const POLL_MS = 250;

/**
 * SQLite cannot tell one process of another's commits. So from the first subscription on, this polls the file's data
 * version, which is cheap, and compares the agents' revisions when it has changed.
 */
export class SqliteWatcher extends AgentWatcher {
  private dataVersion: unknown;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly writer: BetterSqlite.Database,
    private readonly reader: BetterSqlite.Database,
  ) {
    super();
  }

  override subscribe(listener: (agents: readonly string[]) => void): () => void {
    // A store with only one handle is in memory or locked exclusively, so no other process can write to it.
    if (!this.timer && this.writer !== this.reader && this.writer.open) {
      this.poll();
      this.timer = setInterval(() => this.poll(), POLL_MS).unref();
    }
    return super.subscribe(listener);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private poll(): void {
    try {
      // The writer is asked, because a handle's own commits leave its data version as it is.
      const dataVersion = this.writer.pragma("data_version", { simple: true });
      if (dataVersion === this.dataVersion) return;
      const stored = toRevisions(this.reader.prepare<[], RevisionRow>(SELECT_REVISIONS).all());
      this.dataVersion = dataVersion;
      this.announce(this.changesIn(stored));
    } catch {
      // Nothing is missed: the next poll that succeeds sees the same differences.
    }
  }
}
