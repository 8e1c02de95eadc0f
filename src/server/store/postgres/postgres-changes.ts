import type pg from "pg";
import { tellListeners } from "../agent-listeners.js";
import { type RevisionRow, SELECT_REVISIONS, toRevisions } from "../agent-names.js";
import type { AgentChanges, AgentListener } from "../database.js";
import { type Connections, cut } from "./postgres-connections.js";
import { toPostgresError } from "./postgres-errors.js";

const COALESCE_MS = 50;
const RECONNECT_MS = 500;
/** PostgreSQL's limit is 8,000. */
const MAX_PAYLOAD_BYTES = 7900;
/** Sent in place of a change that is too long for any payload. */
const POLL_NOW = "poll";

type Change = [name: string, revision?: string | null];

/**
 * Tells replicas of each other's commits. NOTIFY takes a lock of the whole server as it commits, so it is sent after
 * the transactions, for many at once. One that is lost costs only time: a slow poll compares the agents' revisions.
 */
export class PostgresChanges {
  private readonly subscriptions = new Set<{ listener: AgentListener }>();
  private readonly revisions: AgentChanges = new Map();
  private readonly unsent: AgentChanges = new Map();
  /** Those heard of since the poll began, whose answer may be older. */
  private readonly fresh = new Set<string>();
  private readonly pool: pg.Pool;
  private client?: pg.PoolClient;
  private polling?: NodeJS.Timeout;
  private sending?: NodeJS.Timeout;
  private isStopped = false;

  /** `presence` is a lock that is shared for as long as the store is open. It names the channel too. */
  constructor(
    private readonly connections: Connections,
    private readonly presence: string,
  ) {
    const query_timeout = connections.patience.waitMs + 500;
    this.pool = connections.pool(1, {}, { query_timeout, maxLifetimeSeconds: 0 });
  }

  async start(): Promise<void> {
    try {
      await this.poll();
    } catch (error) {
      throw toPostgresError(this.connections.label, error);
    }
    this.pollIn(this.connections.patience.waitMs);
  }

  subscribe(listener: AgentListener): () => void {
    const subscription = { listener };
    this.subscriptions.add(subscription);
    return () => void this.subscriptions.delete(subscription);
  }

  committed(changes: AgentChanges): void {
    if (changes.size === 0) return;
    for (const [name, revision] of changes) this.unsent.set(name, revision);
    this.sending ??= setTimeout(() => void this.send(), COALESCE_MS).unref();
    this.learn([...changes]);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.subscriptions.clear();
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
        () => this.pollIn(this.connections.patience.waitMs),
        () => this.pollIn(RECONNECT_MS),
      );
    this.polling = setTimeout(again, ms).unref();
  }

  private async poll(): Promise<void> {
    const client = this.client ?? (await this.connections.take(this.pool));
    if (this.isStopped) return client.release();
    try {
      if (client !== this.client) await this.listenOn(client);
      this.fresh.clear();
      const stored = toRevisions((await client.query<RevisionRow>(SELECT_REVISIONS)).rows);
      const names = [...new Set([...this.revisions.keys(), ...stored.keys()])].filter((name) => !this.fresh.has(name));
      this.learn(this.news(names.map((name) => [name, stored.get(name)])));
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
      else this.learn(this.news(fromPayload(payload)));
    });
    await client.query(`select pg_advisory_lock_shared(${this.presence}); listen "${this.channel}"`);
  }

  private drop(client: pg.PoolClient): boolean {
    if (client !== this.client) return false;
    this.client = undefined;
    cut(client);
    client.release(true);
    return true;
  }

  private news(changes: Change[]): Change[] {
    return changes.filter(([name, revision]) => this.revisions.get(name) !== (revision ?? undefined));
  }

  private learn(changes: Change[]): void {
    if (changes.length === 0) return;
    for (const [name, revision] of changes) {
      this.fresh.add(name);
      if (typeof revision === "string") this.revisions.set(name, revision);
      else this.revisions.delete(name);
    }
    tellListeners(
      this.subscriptions,
      changes.map(([name]) => name),
    );
  }
}

function toPayloads(changes: Change[]): string[] {
  const payload = JSON.stringify(changes);
  if (Buffer.byteLength(payload) <= MAX_PAYLOAD_BYTES) return changes.length > 0 ? [payload] : [];
  const half = Math.floor(changes.length / 2);
  return half === 0 ? [POLL_NOW] : [...toPayloads(changes.slice(0, half)), ...toPayloads(changes.slice(half))];
}

/** Any user of the database may send anything on a channel. */
function fromPayload(payload = ""): Change[] {
  try {
    return (JSON.parse(payload) as Change[]).filter((change) => Array.isArray(change) && typeof change[0] === "string");
  } catch {
    return [];
  }
}
