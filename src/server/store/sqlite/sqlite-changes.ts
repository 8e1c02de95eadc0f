import type BetterSqlite from "better-sqlite3";
import { tellListeners } from "../agent-listeners.js";
import { type RevisionRow, SELECT_REVISIONS, toRevisions } from "../agent-names.js";
import type { AgentChanges, AgentListener } from "../database.js";

const POLL_MS = 250;

/**
 * SQLite cannot tell one process of another's commits. So while anyone listens, this asks whether there were any, which
 * is cheap, and only then compares the agents' revisions.
 */
export class SqliteChanges {
  private readonly subscriptions = new Set<{ listener: AgentListener }>();
  private revisions: AgentChanges = new Map();
  private dataVersion: unknown;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly writer: BetterSqlite.Database,
    private readonly reader: BetterSqlite.Database,
  ) {}

  subscribe(listener: AgentListener): () => void {
    // A database in memory has one handle, and nobody else can write to it.
    if (!this.timer && this.writer !== this.reader && this.writer.open) {
      this.poll();
      this.timer = setInterval(() => this.poll(), POLL_MS).unref();
    }
    const subscription = { listener };
    this.subscriptions.add(subscription);
    return () => {
      this.subscriptions.delete(subscription);
      if (this.subscriptions.size === 0) this.stop();
    };
  }

  committed(changes: AgentChanges): void {
    for (const [name, revision] of this.timer ? changes : []) {
      if (revision === undefined) this.revisions.delete(name);
      else this.revisions.set(name, revision);
    }
    this.tell([...changes.keys()]);
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.dataVersion = undefined;
    this.subscriptions.clear();
  }

  private poll(): void {
    const before = this.revisions;
    try {
      // A handle's own commits leave its data version as it is.
      const dataVersion = this.writer.pragma("data_version", { simple: true });
      if (dataVersion === this.dataVersion) return;
      this.revisions = toRevisions(this.reader.prepare<[], RevisionRow>(SELECT_REVISIONS).all());
      this.dataVersion = dataVersion;
    } catch {
      // Nothing is missed: the next poll that succeeds sees the same differences.
      return;
    }
    const names = new Set([...before.keys(), ...this.revisions.keys()]);
    this.tell([...names].filter((name) => before.get(name) !== this.revisions.get(name)));
  }

  private tell(agents: string[]): void {
    if (agents.length > 0) tellListeners(this.subscriptions, agents);
  }
}
