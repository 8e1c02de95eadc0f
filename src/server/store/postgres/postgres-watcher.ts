import type pg from "pg";
import { AgentWatcher, type Revisions } from "../agent-watcher.js";
import { type RevisionRow, SELECT_REVISIONS, toRevisions } from "../rows/agent-names.js";
import { type Connections, destroySocket } from "./postgres-connections.js";
import { toPostgresError } from "./postgres-errors.js";

const COALESCE_MS = 50;
const RECONNECT_MS = 500;
/** PostgreSQL refuses a payload of 8,000 bytes or more. */
const MAX_PAYLOAD_BYTES = 7900;
/** Sent in place of a change that is too long for any payload. */
const POLL_NOW = "poll";

type Change = [name: string, revision?: string | null];

/**
 * Tells replicas of each other's commits. NOTIFY takes a lock of the whole server as it commits, so it is sent after
 * the transactions, for many at once. A lost notification only delays the news: a slow poll compares all revisions.
 */
export class PostgresWatcher extends AgentWatcher {
  private readonly unsent: Revisions = new Map();
  /** The poll skips these agents, since its answer may be older than what was heard of them. */
  private readonly heardDuringPoll = new Set<string>();
  private readonly pool: pg.Pool;
  private client?: pg.PoolClient;
  private polling?: NodeJS.Timeout;
  private sending?: NodeJS.Timeout;
  private isStopped = false;

  /** Every replica holds the shared lock `presence`, so that a restore can tell that the store is in use. */
  constructor(
    private readonly connections: Connections,
    private readonly presence: string,
  ) {
    super();
    const query_timeout = connections.timeouts.waitMs + 500;
    this.pool = connections.pool(1, {}, { query_timeout, maxLifetimeSeconds: 0 });
  }

  async start(): Promise<void> {
    try {
      await this.poll();
    } catch (error) {
      throw toPostgresError(this.connections.label, error);
    }
    this.pollIn(this.connections.timeouts.waitMs);
  }

  override committed(changes: Revisions): void {
    if (changes.size === 0) return;
    for (const [name, revision] of changes) this.unsent.set(name, revision);
    this.sending ??= setTimeout(() => void this.send(), COALESCE_MS).unref();
    super.committed(changes);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.polling);
    await this.send();
    this.client?.release();
    this.client = undefined;
  }

  private get channel(): string {
    return `telltale ${this.presence}`;
  }

  private async send(): Promise<void> {
    clearTimeout(this.sending);
    this.sending = undefined;
    const payloads = toPayloads([...this.unsent]);
    this.unsent.clear();
    if (payloads.length === 0) return;
    const notify = "select pg_notify($1, payload) from unnest($2::text[]) as payload";
    await this.client?.query(notify, [this.channel, payloads]).catch(() => {});
  }

  private pollIn(ms: number): void {
    clearTimeout(this.polling);
    if (this.isStopped) return;
    const again = (): Promise<void> =>
      this.poll().then(
        () => this.pollIn(this.connections.timeouts.waitMs),
        () => this.pollIn(RECONNECT_MS),
      );
    this.polling = setTimeout(again, ms).unref();
  }

  private async poll(): Promise<void> {
    const client = this.client ?? (await this.connections.take(this.pool));
    if (this.isStopped) return client.release();
    try {
      if (client !== this.client) await this.listenOn(client);
      this.heardDuringPoll.clear();
      const changes = this.changesIn(toRevisions((await client.query<RevisionRow>(SELECT_REVISIONS)).rows));
      for (const name of this.heardDuringPoll) changes.delete(name);
      this.announce(changes);
    } catch (error) {
      this.drop(client);
      throw error;
    }
  }

  private async listenOn(client: pg.PoolClient): Promise<void> {
    this.client = client;
    client.once("error", () => {
      if (this.drop(client)) this.pollIn(RECONNECT_MS);
    });
    client.on("notification", ({ processId, payload }) => {
      if (processId === this.connections.processIdOf(client)) return;
      if (payload === POLL_NOW) this.pollIn(0);
      else this.announce(this.unannounced(fromPayload(payload)));
    });
    await client.query(`select pg_advisory_lock_shared(${this.presence}); listen "${this.channel}"`);
  }

  private drop(client: pg.PoolClient): boolean {
    if (client !== this.client) return false;
    this.client = undefined;
    destroySocket(client);
    client.release(true);
    return true;
  }

  protected override announce(changes: Revisions): void {
    for (const name of changes.keys()) this.heardDuringPoll.add(name);
    super.announce(changes);
  }
}

function toPayloads(changes: Change[]): string[] {
  const payload = JSON.stringify(changes);
  if (Buffer.byteLength(payload) <= MAX_PAYLOAD_BYTES) return changes.length > 0 ? [payload] : [];
  const half = Math.floor(changes.length / 2);
  return half === 0 ? [POLL_NOW] : [...toPayloads(changes.slice(0, half)), ...toPayloads(changes.slice(half))];
}

/** A payload is checked, because any user of the database may send anything on a channel. */
function fromPayload(payload = ""): Revisions {
  try {
    const changes = (JSON.parse(payload) as Change[]).filter(
      (change) => Array.isArray(change) && typeof change[0] === "string",
    );
    return new Map(changes.map(([name, revision]) => [name, typeof revision === "string" ? revision : undefined]));
  } catch {
    return new Map();
  }
}
