import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { sql, type TransactionBuilder } from "kysely";
import type { AgentChanges, Database, Work } from "../database.js";
import { migrate } from "../migrate.js";
import { runStatement } from "../statement.js";
import { StoreError } from "../store.js";
import type { Queries, Tables } from "../tables.js";
import { WorkQueue } from "../work-queue.js";
import { PostgresChanges } from "./postgres-changes.js";
import { Connections, type Patience } from "./postgres-connections.js";
import { postgresQueries } from "./postgres-driver.js";
import { isConflict } from "./postgres-errors.js";
import { parsePostgresUrl } from "./postgres-url.js";

/** A dead server is noticed well within the 10 s after which OpenTelemetry exporters give up. */
const PATIENCE: Patience = { waitMs: 4000, idleMs: 10_000 };
/** Below the second after which PostgreSQL looks for deadlocks, so that it is housekeeping that gives way. */
const YIELD_MS = 200;
const MAX_YIELDS = 100;

export interface PostgresOptions {
  patience?: Patience;
  /** Hears of settings of the server that put data at risk. */
  warn?: (message: string) => void;
}

/** Connects, creates or migrates the store, and listens to other replicas. */
export async function openPostgres(url: string, options: PostgresOptions = {}): Promise<Database> {
  const { connections, direct } = await connectPostgres(url, options);
  const watcher = new PostgresChanges(connections, lockKey(connections, "presence"));
  const database = postgresDatabase(connections, direct, watcher);
  try {
    await database.write(async (queries) => {
      await refuseReadOnly(connections, queries);
      await createSchema(connections, queries);
    });
    await migrate({ ...database, write: (work) => database.write(unhurried(work)) });
    await watcher.start();
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}

/** Changes nothing. */
export async function connectPostgres(
  url: string,
  { patience = PATIENCE, warn }: PostgresOptions = {},
  sslMode?: string,
): Promise<{ connections: Connections; direct: Queries }> {
  const address = parsePostgresUrl(url);
  const connections = new Connections(address, sslMode ?? address.sslMode, patience);
  const direct = postgresQueries(connections, connections.pool(2));
  try {
    const settings = sql<{ encoding: string; fsync: string }>`
      select current_setting('server_encoding') as encoding, current_setting('fsync') as fsync`;
    const [{ encoding, fsync } = {}] = (await settings.execute(direct)).rows;
    if (encoding !== "UTF8") {
      const advice = "Give Telltale a database that was created with ENCODING 'UTF8'";
      throw new StoreError(`${connections.label} has the encoding ${encoding}, which cannot hold all text. ${advice}.`);
    }
    if (fsync === "off") warn?.(`${connections.label} runs with fsync off, so a crash of its machine can lose data.`);
    return { connections, direct };
  } catch (error) {
    await connections.close();
    const mayGoWithout = (sslMode ?? address.sslMode) === "prefer" && /does not support SSL/.test(String(error));
    if (mayGoWithout) return connectPostgres(url, { patience, warn }, "disable");
    throw error;
  }
}

export function postgresDatabase(connections: Connections, direct: Queries, watcher?: PostgresChanges): Database {
  const { label, address } = connections;
  // A plan that was made while a table was small must not go on reading all of it.
  const writer = postgresQueries(connections, connections.pool(address.poolSize, { enable_seqscan: "off" }));
  // Reads have their own pool, so they keep no transaction waiting. The best index for one depends on its values.
  const readers = connections.pool(Math.ceil(address.poolSize / 2), { plan_cache_mode: "force_custom_plan" });
  // Transactions run on several connections, where a later one could reach an agent's lock first.
  const queue = new WorkQueue(label, connections.patience.waitMs);
  const writing = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  async function transact<Result>(
    builder: TransactionBuilder<Tables>,
    work: Work<Result>,
    agents: readonly string[] = [],
  ): Promise<Result> {
    if (closing) throw new StoreError(`${label} is closed.`);
    const changes: AgentChanges = new Map();
    const transaction = queue.run(agents, () => builder.execute((queries) => work(queries, changes)));
    writing.add(transaction);
    const result = await transaction
      .finally(() => writing.delete(transaction))
      .catch((error) => {
        if (isConflict(error)) void connections.endStuck();
        throw error;
      });
    watcher?.committed(changes);
    return result;
  }

  return {
    label,
    reader: postgresQueries(connections, readers),
    direct,
    now: sql`(extract(epoch from clock_timestamp())::float8 * 1000)`,
    rowLocks: { skipping: sql`for update skip locked`, keeping: sql`for key share` },
    keysOnly: sql``,
    sequence: { type: "bigint", define: (column) => column.primaryKey().generatedByDefaultAsIdentity() },
    write: (work, agents) => transact(writer.transaction(), work, agents),
    async writeYielding<Result>(work: Work<Result>): Promise<Result> {
      for (let yields = 0; ; yields++) {
        try {
          return await transact(writer.transaction().setIsolationLevel("repeatable read"), async (queries, changes) => {
            await sql.raw(`set local lock_timeout = ${YIELD_MS}`).execute(queries);
            return work(queries, changes);
          });
        } catch (error) {
          if (!isConflict(error) || yields === MAX_YIELDS) throw error;
          await sleep(Math.random() * YIELD_MS);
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
    subscribe: (listener) => watcher?.subscribe(listener) ?? (() => {}),
    close(): Promise<void> {
      closing ??= Promise.allSettled(writing).then(async () => {
        await watcher?.stop();
        await connections.close();
      });
      return closing;
    },
  };
}

/** Advisory locks are numbers, shared by the whole database, in which other schemas may hold other stores. */
export function lockKey({ address }: Connections, name: string): string {
  return String(createHash("sha256").update(`${address.schema} ${name}`).digest().readBigInt64BE());
}

async function lock(connections: Connections, queries: Queries, names: string[]): Promise<void> {
  const keys = names.map((name) => lockKey(connections, name));
  await runStatement(queries, "select pg_advisory_xact_lock(key) from unnest($1::bigint[]) as key", [keys]);
}

/** For work on whole tables, which may take any time, as may another replica's that it waits for. */
export function unhurried<Result>(work: Work<Result>): Work<Result> {
  return async (queries, changes) => {
    await sql`select set_config('statement_timeout', '0', true), set_config('lock_timeout', '0', true)`.execute(
      queries,
    );
    return work(queries, changes);
  };
}

export async function refuseReadOnly({ label }: Connections, queries: Queries): Promise<void> {
  const { rows } = await sql`select 1 where current_setting('transaction_read_only') = 'on'`.execute(queries);
  if (rows.length > 0) throw new StoreError(`${label} is read-only, as a standby is. Give the address of the primary.`);
}

/** "If not exists" would not do: it asks for the right to create one even if it does exist. */
export async function createSchema(connections: Connections, queries: Queries): Promise<void> {
  const { schema } = connections.address;
  await lock(connections, queries, ["namespace"]);
  const { rows } = await sql`select 1 from pg_namespace where nspname = ${schema}`.execute(queries);
  if (rows.length === 0) await queries.schema.createSchema(schema).execute();
}
