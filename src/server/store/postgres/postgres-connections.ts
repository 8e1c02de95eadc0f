import pg from "pg";
import { StoreError } from "../store.js";
import { BindingClient } from "./postgres-binding.js";
import { toPostgresError } from "./postgres-errors.js";
import { type Settings, setForSession, setForTransaction, storeSettings, type Timeouts } from "./postgres-settings.js";
import type { PostgresAddress } from "./postgres-url.js";

interface Server {
  pid: number;
  hasLz4: boolean;
  isReadOnly: boolean;
  isStandby: boolean;
}

const DESCRIBE_SERVER = `select pg_backend_pid() as pid, pg_is_in_recovery() as "isStandby",
  current_setting('transaction_read_only') = 'on' as "isReadOnly",
  exists (select 1 from pg_settings where name = 'default_toast_compression' and 'lz4' = any(enumvals)) as "hasLz4"`;

const IS_ACCEPTABLE: Record<PostgresAddress["target"], (server: Server) => boolean> = {
  any: () => true,
  "prefer-standby": () => true,
  "read-write": ({ isReadOnly }) => !isReadOnly,
  "read-only": ({ isReadOnly }) => isReadOnly,
  primary: ({ isStandby }) => !isStandby,
  standby: ({ isStandby }) => isStandby,
};

/** Connections are renewed, so that they drop prepared statements that are out of use and find a server that has moved. */
const LIFETIME_SECONDS = 600;

/** Makes all of a store's connection pools, so that they have the same settings and are closed together. */
export class Connections {
  readonly label: string;
  /** Whether a pooler is in between. That is known from the first connection on. */
  isPooled = false;
  private readonly config: pg.PoolConfig;
  private readonly pools: pg.Pool[] = [];
  private readonly clients = new Set<pg.Client>();
  private readonly processIds = new WeakMap<pg.ClientBase, number>();
  private readonly preambles = new WeakMap<pg.ClientBase, string>();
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
      connectionTimeoutMillis: address.connectMs ?? timeouts.waitMs,
      enableChannelBinding: address.channelBinding !== "disable",
      Client: address.channelBinding === "require" ? BindingClient : pg.Client,
      keepAlive: true,
      keepAliveInitialDelayMillis: timeouts.idleMs,
      pipeline: true,
      types,
    } as pg.PoolConfig;
    const probeMs = timeouts.waitMs / 2;
    this.probes = this.pool(1, {}, { connectionTimeoutMillis: address.connectMs || probeMs, query_timeout: probeMs });
  }

  pool(max: number, settings: Settings = {}, config: pg.PoolConfig = {}): pg.Pool {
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

  /** Asks on another connection whether a server process's statement is still running, to tell a slow one from a dead server. */
  async isStatementRunning(processId: number | undefined): Promise<boolean> {
    const question = "select 1 from pg_stat_activity where pid = $1 and state in ('active', 'disabled')";
    try {
      return (await this.probes.query(question, [processId])).rows.length > 0;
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
      and application_name = $2::name
      and state = 'active' and wait_event in ('ClientRead', 'ClientWrite')
      and state_change < clock_timestamp() - $1 * interval '1 millisecond'
      and pid in (select pid from pg_locks where locktype = 'advisory' and mode = 'ExclusiveLock' and granted)`;
    // A failure is ignored, since the next transaction that times out on a lock calls this again.
    await this.probes.query(stuck, [this.timeouts.idleMs, this.address.applicationName]).catch(() => {});
  }

  /** For a connection through a pooler, which may keep no state: the statements that each transaction starts with. */
  preambleOf(client: pg.ClientBase): string | undefined {
    return this.preambles.get(client);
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

  private async setUp(client: pg.Client, own: Settings): Promise<void> {
    // Whoever uses the connection learns of its failure from the statement that fails.
    client.on("error", () => {}).once("end", () => this.clients.delete(client));
    this.clients.add(client);
    const { target, isPooled } = this.address;
    const ask = (text: string): Promise<pg.QueryResult> =>
      client.query({ text, query_timeout: this.timeouts.waitMs } as pg.QueryConfig);
    const server: Server = (await ask(DESCRIBE_SERVER)).rows[0];
    if (!IS_ACCEPTABLE[target](server)) {
      throw new StoreError(`${this.label} is not what target_session_attrs=${target} asks for.`);
    }
    const settings = { ...storeSettings(this.address, this.timeouts, server.hasLz4), ...own };
    // A pooler makes up the process id that it announces, since it gives each transaction any of its connections.
    if (isPooled || server.pid !== (client as pg.Client & { processID: number }).processID) {
      this.preambles.set(client, setForTransaction(settings));
      this.isPooled = true;
    } else {
      this.processIds.set(client, server.pid);
      await ask(setForSession(settings));
    }
  }
}

/** Destroys the socket, which fails every statement that is waiting for an answer. */
export function destroySocket(client: pg.ClientBase): void {
  (client as pg.Client).connection.stream.destroy();
}
