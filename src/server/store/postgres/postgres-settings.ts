import pg from "pg";
import type { PostgresAddress } from "./postgres-url.js";

export interface Timeouts {
  /** How long to wait for a connection, for a lock, and for a sign of life from the server. */
  waitMs: number;
  /** How long a transaction may go without a statement. Then the server ends it, which frees a frozen replica's locks. */
  idleMs: number;
}

export type Settings = Record<string, string | number>;

const STATEMENT_MS = 60_000;

/** These concern the socket at the server, which behind a pooler is the pooler's. */
const SOCKET_SETTINGS: Settings = {
  tcp_keepalives_idle: 5,
  tcp_keepalives_interval: 2,
  tcp_keepalives_count: 3,
  tcp_user_timeout: 15_000,
};

/** What every statement of a store runs under. */
export function storeSettings(
  { schema, applicationName }: PostgresAddress,
  { waitMs, idleMs }: Timeouts,
  hasLz4: boolean,
): Settings {
  return {
    search_path: schema,
    // If it were sent at the login, PgBouncer would leave it on the connection for a client that sends none.
    application_name: applicationName,
    lock_timeout: waitMs,
    statement_timeout: STATEMENT_MS,
    idle_in_transaction_session_timeout: idleMs,
    // Page cursors hold times, so times must come back unrounded.
    extra_float_digits: 3,
    // Compiling the store's statements takes longer than running them.
    jit: "off",
    // The server's default compression measured up to 10% more CPU for ingest.
    ...(hasLz4 && { default_toast_compression: "lz4" }),
  };
}

export function setForSession(settings: Settings): string {
  return statements({ ...settings, ...SOCKET_SETTINGS, default_transaction_isolation: "read committed" }, false);
}

/** The last statement gives the `pid` of the server's process that runs the transaction. */
export function setForTransaction(settings: Settings): string {
  return statements(settings, true);
}

function statements(settings: Settings, isLocal: boolean): string {
  const scope = isLocal ? "local" : "session";
  const sets = Object.entries(settings).map(
    ([name, value]) => `set ${scope} ${name} = ${pg.escapeLiteral(`${value}`)};`,
  );
  // Any other value of synchronous_commit is durable too, and may ask for more than "on" does.
  return `${sets.join(" ")} select pg_backend_pid() as pid,
    case when current_setting('synchronous_commit') = 'off' then set_config('synchronous_commit', 'on', ${isLocal}) end`;
}
