import { AgentWatcher, type Revisions } from "../agent-watcher.js";
import type { Database } from "../database.js";
import { type RevisionRow, SELECT_REVISIONS, toRevisions } from "../rows/agent-names.js";
import { releaseLeases, takeLeases } from "../rows/lease-rows.js";
import { runStatement } from "../statement.js";

const POLL_MS = 500;
/** The names of the leases by which servers behind a pooler show that the store is in use. */
export const PRESENCE_LEASES = "pooled server ";
export const PRESENCE_MS = 15_000;

/** Tells a replica of others' commits through a pooler, where neither LISTEN nor a lock outlasts a transaction. */
export class PostgresPoller extends AgentWatcher {
  private readonly lease = PRESENCE_LEASES + crypto.randomUUID();
  /** The poll skips these agents, since its answer may be older than this replica's own commit. */
  private readonly savedDuringPoll = new Set<string>();
  private database?: Database;
  private renewAt = 0;
  private timer?: NodeJS.Timeout;
  private polling?: Promise<void>;

  async start(database: Database): Promise<void> {
    this.database = database;
    await this.poll(database);
    this.pollLater();
  }

  override committed(changes: Revisions): void {
    for (const name of changes.keys()) this.savedDuringPoll.add(name);
    super.committed(changes);
  }

  async stop(): Promise<void> {
    const { database, lease } = this;
    this.database = undefined;
    clearTimeout(this.timer);
    await this.polling;
    // A lease that cannot be released runs out.
    if (database) await releaseLeases(database, lease, [lease]).catch(() => {});
  }

  private pollLater(): void {
    const { database } = this;
    if (database === undefined) return;
    // Nothing is missed if a poll fails: the next one that succeeds sees the same differences.
    const again = (): void => this.pollLater();
    this.timer = setTimeout(() => (this.polling = this.poll(database).then(again, again)), POLL_MS).unref();
  }

  private async poll(database: Database): Promise<void> {
    this.savedDuringPoll.clear();
    const changes = this.changesIn(toRevisions(await runStatement<RevisionRow>(database.reader, SELECT_REVISIONS, [])));
    for (const name of this.savedDuringPoll) changes.delete(name);
    this.announce(changes);
    if (performance.now() < this.renewAt) return;
    await takeLeases(database, this.lease, [this.lease], PRESENCE_MS);
    this.renewAt = performance.now() + PRESENCE_MS / 3;
  }
}
