import pg from "pg";
import { toPostgresError } from "./postgres-errors.js";
import type { PostgresAddress } from "./postgres-url.js";

export interface Timeouts {
  /** How long to wait for a connection, for a lock, and for a sign of life from the server. */
  waitMs: number;
  /** How long a transaction may go without a statement. Then the server ends it, which frees a frozen replica's locks. */
  idleMs: number;
}

const STATEMENT_MS = 60_000;
/** Connections are renewed, so that they drop prepared statements that are out of use and find a server that has moved. */
const LIFETIME_SECONDS = 600;

/** Makes all of a store's connection pools, so that they have the same settings and are closed together. */
export class Connections {
  readonly label: string;
  private readonly config: pg.ClientConfig;
  private readonly pools: pg.Pool[] = [];
  private readonly clients = new Set<pg.Client>();
  private readonly processIds = new WeakMap<pg.ClientBase, number>();
  private readonly probes: pg.Pool;

  constructor(
    readonly address: PostgresAddress,
    sslMode: string,
    readonly timeouts: Timeouts,
  ) {
    this.label = `The store ${address.shown}`;
    const types = new pg.TypeOverrides();
    for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
    this.config = {
      connectionString: address.connectionString(sslMode),
      fallback_application_name: "telltale",
      connectionTimeoutMillis: timeouts.waitMs,
      enableChannelBinding: true,
      keepAlive: true,
      keepAliveInitialDelayMillis: timeouts.idleMs,
      pipeline: true,
      types,
    } as pg.ClientConfig;
    const probeMs = timeouts.waitMs / 2;
    this.probes = this.pool(1, {}, { connectionTimeoutMillis: probeMs, query_timeout: probeMs });
  }

  pool(max: number, settings: Record<string, string> = {}, config: pg.PoolConfig = {}): pg.Pool {
    const onConnect = (client: pg.ClientBase): Promise<void> => this.setUp(client as pg.Client, settings);
    const lifetime = { maxLifetimeSeconds: LIFETIME_SECONDS, idleTimeoutMillis: 60_000, allowExitOnIdle: true };
    // The pool drops an idle connection that fails, and the next caller gets a new one.
    const pool = new pg.Pool({ ...this.config, ...lifetime, max, onConnect, ...config }).on("error", () => {});
    this.pools.push(pool);
    return pool;
  }

  async take(pool: pg.Pool): Promise<pg.PoolClient> {
    try {
      return await pool.connect();
    } catch (error) {
      throw toPostgresError(this.label, error);
    }
  }

  /** Asks on another connection whether this one's statement is still running, to tell a slow one from a dead server. */
  async isStatementRunning(client: pg.ClientBase): Promise<boolean> {
    const question = "select 1 from pg_stat_activity where pid = $1 and state in ('active', 'disabled')";
    try {
      return (await this.probes.query(question, [this.processIds.get(client)])).rows.length > 0;
    } catch (error) {
      // A server with no connection to spare is alive.
      return error instanceof pg.DatabaseError && error.code === "53300";
    }
  }

  /**
   * Ends the connections of replicas that froze while sending a statement or reading its answer, and that hold one of
   * Telltale's locks. None of the server's own timeouts applies to those.
   */
  async endFrozenConnections(): Promise<void> {
    const stuck = `select pg_terminate_backend(pid) from pg_stat_activity
      where datname = current_database() and usename = session_user
      and application_name = current_setting('application_name')
      and state = 'active' and wait_event in ('ClientRead', 'ClientWrite')
      and state_change < clock_timestamp() - $1 * interval '1 millisecond'
      and pid in (select pid from pg_locks where locktype = 'advisory' and mode = 'ExclusiveLock' and granted)`;
    // A failure is ignored, since the next transaction that times out on a lock calls this again.
    await this.probes.query(stuck, [this.timeouts.idleMs]).catch(() => {});
  }

  processIdOf(client: pg.ClientBase): number | undefined {
    return this.processIds.get(client);
  }

  async close(): Promise<void> {
    // A frozen server never confirms the end of a connection, so the sockets are destroyed after a while.
    const timer = setTimeout(() => {
      for (const client of this.clients) destroySocket(client);
    }, this.timeouts.waitMs);
    await Promise.all(this.pools.map((pool) => pool.end()));
    await Promise.all([...this.clients].map((client) => new Promise((resolve) => client.once("end", resolve))));
    clearTimeout(timer);
  }

  private async setUp(client: pg.Client, own: Record<string, string>): Promise<void> {
    // Whoever uses the connection learns of its failure from the statement that fails.
    client.on("error", () => {}).once("end", () => this.clients.delete(client));
    this.clients.add(client);
    const { waitMs, idleMs } = this.timeouts;
    const settings = {
      search_path: `"${this.address.schema}"`,
      lock_timeout: waitMs,
      statement_timeout: STATEMENT_MS,
      idle_in_transaction_session_timeout: idleMs,
      tcp_keepalives_idle: 5,
      tcp_keepalives_interval: 2,
      tcp_keepalives_count: 3,
      tcp_user_timeout: 15_000,
      default_transaction_isolation: "read committed",
      // Page cursors hold times, so times must come back unrounded.
      extra_float_digits: 3,
      // Compiling the store's statements takes longer than running them.
      jit: "off",
      ...own,
    };
    // LZ4 is chosen where the server has it, since its default compression measured up to 10% more CPU for ingest.
    const text = `select pg_backend_pid() as pid,
      (select set_config(name, 'lz4', false) from pg_settings where name = 'default_toast_compression' and 'lz4' = any(enumvals)),
      (select count(set_config(key, value, false)) from json_each_text($1)),
      case when current_setting('synchronous_commit') = 'off' then set_config('synchronous_commit', 'on', false) end`;
    const query = { text, values: [JSON.stringify(settings)], query_timeout: waitMs };
    this.processIds.set(client, (await client.query(query)).rows[0].pid);
  }
}

/** Destroys the socket, which fails every statement that is waiting for an answer. */
export function destroySocket(client: pg.ClientBase): void {
  (client as pg.Client).connection.stream.destroy();
}
