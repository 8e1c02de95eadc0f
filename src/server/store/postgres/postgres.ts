import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { sql, type TransactionBuilder } from "kysely";
import { AgentWatcher } from "../agent-watcher.js";
import type { Database, Work } from "../database.js";
import { FairLock } from "../fair-lock.js";
import { migrate } from "../migrate.js";
import { runStatement } from "../statement.js";
import { StoreError } from "../store.js";
import type { Queries, Tables } from "../tables.js";
import { Connections } from "./postgres-connections.js";
import { postgresQueries } from "./postgres-driver.js";
import { isConflict } from "./postgres-errors.js";
import { PostgresPoller } from "./postgres-poller.js";
import type { Timeouts } from "./postgres-settings.js";
import { parsePostgresUrl } from "./postgres-url.js";
import { PostgresWatcher } from "./postgres-watcher.js";

/** A dead server is noticed well within the 10 s after which OpenTelemetry exporters give up. */
const TIMEOUTS: Timeouts = { waitMs: 4000, idleMs: 10_000 };
/** PostgreSQL breaks a deadlock after a second. Housekeeping gives up sooner, so that ingest is never the one to fail. */
const OPTIMISTIC_WAIT_MS = 200;
const MAX_RETRIES = 100;

export interface PostgresOptions {
  timeouts?: Timeouts;
  /** Hears of settings of the server that put data at risk. */
  warn?: (message: string) => void;
}

/** Connects, creates or migrates the store, and listens to other replicas. */
export async function openPostgres(url: string, options: PostgresOptions = {}): Promise<Database> {
  const { connections, autocommit } = await connectPostgres(url, options);
  const watcher = connections.isPooled
    ? new PostgresPoller()
    : new PostgresWatcher(connections, lockKey(connections, "presence"));
  const database = postgresDatabase(connections, autocommit, watcher);
  try {
    await database.write(async (queries) => {
      await refuseReadOnly(connections, queries);
      await createSchema(connections, queries);
    });
    await migrate({ ...database, write: (work) => database.write(withoutTimeouts(work)) });
    await watcher.start(database);
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}

/** Connects and checks the server's settings, but changes nothing in the database. */
export async function connectPostgres(
  url: string,
  { timeouts = TIMEOUTS, warn }: PostgresOptions = {},
  sslMode?: string,
): Promise<{ connections: Connections; autocommit: Queries }> {
  const address = parsePostgresUrl(url);
  const connections = new Connections(address, sslMode ?? address.sslMode, timeouts);
  const autocommit = postgresQueries(connections, connections.pool(2));
  try {
    const settings = sql<{ encoding: string; fsync: string }>`
      select current_setting('server_encoding') as encoding, current_setting('fsync') as fsync`;
    const [{ encoding, fsync } = {}] = (await settings.execute(autocommit)).rows;
    if (encoding !== "UTF8") {
      const advice = "Give Telltale a database that was created with ENCODING 'UTF8'";
      throw new StoreError(`${connections.label} has the encoding ${encoding}, which cannot hold all text. ${advice}.`);
    }
    if (fsync === "off") warn?.(`${connections.label} runs with fsync off, so a crash of its machine can lose data.`);
    return { connections, autocommit };
  } catch (error) {
    await connections.close();
    const mayGoWithout = (sslMode ?? address.sslMode) === "prefer" && /does not support SSL/.test(String(error));
    if (mayGoWithout) return connectPostgres(url, { timeouts, warn }, "disable");
    throw error;
  }
}

export function postgresDatabase(
  connections: Connections,
  autocommit: Queries,
  watcher?: PostgresWatcher | PostgresPoller,
): Database {
  const { label, address } = connections;
  // Without this setting, a prepared statement that was planned while its table was small would go on scanning all of it.
  const writer = postgresQueries(connections, connections.pool(address.poolSize, { enable_seqscan: "off" }));
  // Reads have their own pool, so they keep no transaction waiting. Each is planned for its values, which decide the index.
  const readers = connections.pool(Math.ceil(address.poolSize / 2), { plan_cache_mode: "force_custom_plan" });
  // Transactions run on several connections, where a later one could reach an agent's lock in the database first.
  const order = new FairLock(label, connections.timeouts.waitMs);
  let closing: Promise<void> | undefined;

  async function transact<Result>(builder: TransactionBuilder<Tables>, work: Work<Result>): Promise<Result> {
    try {
      return await builder.execute(work);
    } catch (error) {
      if (isConflict(error)) void connections.endFrozenConnections();
      throw error;
    }
  }

  return {
    label,
    reader: postgresQueries(connections, readers),
    autocommit,
    watcher: watcher ?? new AgentWatcher(),
    now: sql`(extract(epoch from clock_timestamp())::float8 * 1000)`,
    rowLocks: { skipLocked: sql`for update skip locked`, noDelete: sql`for key share` },
    keysOnly: sql``,
    sequence: { type: "bigint", define: (column) => column.primaryKey().generatedByDefaultAsIdentity() },
    async write<Result>(work: Work<Result>, agents: readonly string[] = []): Promise<Result> {
      const release = await order.acquire(agents);
      return transact(writer.transaction(), work).finally(release);
    },
    async writeOptimistically<Result>(work: Work<Result>): Promise<Result> {
      for (let retries = 0; ; retries++) {
        try {
          return await transact(writer.transaction().setIsolationLevel("repeatable read"), async (queries) => {
            await sql.raw(`set local lock_timeout = ${OPTIMISTIC_WAIT_MS}`).execute(queries);
            // A plan for the average agent could read all the rows of a busy one to delete a few.
            await sql`set local plan_cache_mode = force_custom_plan`.execute(queries);
            return work(queries);
          });
        } catch (error) {
          if (!isConflict(error) || retries === MAX_RETRIES) throw error;
          await sleep(Math.random() * OPTIMISTIC_WAIT_MS);
        }
      }
    },
    lock: (queries, ...names) => lock(connections, queries, names),
    async tableNames(queries): Promise<string[]> {
      const names = sql<{ name: string }>`select relname as name from pg_class
        where relnamespace = (select oid from pg_namespace where nspname = ${address.schema})
        and relkind in ('r', 'p', 'v', 'm', 'f')`;
      return (await names.execute(queries)).rows.map(({ name }) => name);
    },
    close: () => (closing ??= Promise.resolve(watcher?.stop()).then(() => connections.close())),
  };
}

/** An advisory lock is a number that the whole database shares, so the schema is hashed in to keep stores apart. */
export function lockKey({ address }: Connections, name: string): string {
  return String(createHash("sha256").update(`${address.schema} ${name}`).digest().readBigInt64BE());
}

async function lock(connections: Connections, queries: Queries, names: string[]): Promise<void> {
  const keys = names.map((name) => lockKey(connections, name));
  await runStatement(queries, "select pg_advisory_xact_lock(key) from unnest($1::bigint[]) as key", [keys]);
}

/** A migration or a restore may take any time, and so may the wait for another replica's. */
export function withoutTimeouts<Result>(work: Work<Result>): Work<Result> {
  return async (queries) => {
    await sql`select set_config('statement_timeout', '0', true), set_config('lock_timeout', '0', true)`.execute(
      queries,
    );
    return work(queries);
  };
}

export async function refuseReadOnly({ label }: Connections, queries: Queries): Promise<void> {
  const { rows } = await sql`select 1 where current_setting('transaction_read_only') = 'on'`.execute(queries);
  if (rows.length > 0) throw new StoreError(`${label} is read-only, as a standby is. Give the address of the primary.`);
}

/** CREATE SCHEMA IF NOT EXISTS is avoided, because it needs the right to create schemas even when this one exists. */
export async function createSchema(connections: Connections, queries: Queries): Promise<void> {
  const { schema } = connections.address;
  await lock(connections, queries, ["namespace"]);
  const { rows } = await sql`select 1 from pg_namespace where nspname = ${schema}`.execute(queries);
  if (rows.length === 0) await queries.schema.createSchema(schema).execute();
}
