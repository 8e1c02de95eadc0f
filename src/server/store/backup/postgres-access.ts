import { sql } from "kysely";
import type { Database } from "../database.js";
import {
  connectPostgres,
  createSchema,
  lockKey,
  postgresDatabase,
  refuseReadOnly,
  withoutTimeouts,
} from "../postgres/postgres.js";
import type { Connections } from "../postgres/postgres-connections.js";
import { PRESENCE_LEASES, PRESENCE_MS } from "../postgres/postgres-poller.js";
import { StoreError } from "../store.js";
import type { Queries } from "../tables.js";
import { inPages, PAGE_ROWS, type Row } from "./row-pages.js";
import type { BackupSource, RestoreTarget } from "./store-access.js";

/** The backup file may be a slow pipe, which would otherwise get the transaction ended as idle. */
const WAIT_FOR_FILE = sql`set local idle_in_transaction_session_timeout = '15min'`;

export function withSource<Result>(location: string, work: (store: BackupSource) => Promise<Result>): Promise<Result> {
  return connected(location, ({ label, tableNames, reader }) =>
    reader
      .transaction()
      .setIsolationLevel("repeatable read")
      .setAccessMode("read only")
      .execute(async (queries) => {
        await WAIT_FOR_FILE.execute(queries);
        const rows = (table: string): AsyncIterable<Row[]> => readRows(queries, table);
        return work({ label, tableNames, queries, rows, lastSeq: (table) => lastSeq(queries, table) });
      }),
  );
}

export function withTarget<Result>(location: string, work: (store: RestoreTarget) => Promise<Result>): Promise<Result> {
  return connected(location, (database, connections) =>
    database.write(
      withoutTimeouts(async (queries) => {
        await WAIT_FOR_FILE.execute(queries);
        await refuseReadOnly(connections, queries);
        const alone = sql`select 1 where pg_try_advisory_xact_lock(${lockKey(connections, "presence")}::bigint)`;
        if ((await alone.execute(queries)).rows.length === 0) {
          throw new StoreError(`${database.label} is in use. Stop its servers first.`);
        }
        await refusePooledServers(database, queries);
        await createSchema(connections, queries);
        return work({ database, queries, finishTable: (table, last) => finishTable(queries, table, last) });
      }),
    ),
  );
}

async function refusePooledServers({ label, now, tableNames }: Database, queries: Queries): Promise<void> {
  if (!(await tableNames(queries)).includes("leases")) return;
  const running = queries.selectFrom("leases").select("name").where("name", "like", `${PRESENCE_LEASES}%`);
  if ((await running.where("ends_at", ">", now).execute()).length === 0) return;
  const wait = `One behind a pooler that was killed counts for ${PRESENCE_MS / 1000} s more`;
  throw new StoreError(`${label} is in use. Stop its servers first. ${wait}.`);
}

async function connected<Result>(
  url: string,
  work: (database: Database, connections: Connections) => Promise<Result>,
): Promise<Result> {
  const { connections, autocommit } = await connectPostgres(url);
  const database = postgresDatabase(connections, autocommit);
  return work(database, connections).finally(() => database.close());
}

/** Rows differ in size a thousandfold, so a cursor reads their sizes first, and they are fetched a page at a time. */
async function* readRows(queries: Queries, table: string): AsyncGenerator<Row[]> {
  const body = sql`select 1 from pg_attribute where attrelid = quote_ident(${table})::regclass and attname = 'body'`;
  const size = (await body.execute(queries)).rows.length > 0 ? sql`coalesce(octet_length(body), 0)` : sql`0`;
  await sql`declare sizes no scroll cursor for select ctid, ${size} as bytes from ${sql.id(table)}`.execute(queries);
  const fetchSizes = sql.raw<{ ctid: string; bytes: number }>(`fetch ${PAGE_ROWS} from sizes`);
  for (let count = PAGE_ROWS; count === PAGE_ROWS; ) {
    const { rows } = await fetchSizes.execute(queries);
    for (const page of inPages(rows, ({ bytes }) => bytes)) {
      const places = page.map(({ ctid }) => ctid);
      yield (await sql<Row>`select * from ${sql.id(table)} where ctid = any(${places}::tid[])`.execute(queries)).rows;
    }
    count = rows.length;
  }
  await sql`close sizes`.execute(queries);
}

async function lastSeq(queries: Queries, table: string): Promise<number> {
  const last = sql<{ seq: number | null }>`
    select pg_sequence_last_value(pg_get_serial_sequence(quote_ident(${table}), attname)::regclass) as seq
    from pg_attribute where attrelid = quote_ident(${table})::regclass and attname = 'seq'`;
  return (await last.execute(queries)).rows[0]?.seq ?? 0;
}

async function finishTable(queries: Queries, table: string, last: number): Promise<void> {
  if (last > 0)
    await sql`select setval(pg_get_serial_sequence(quote_ident(${table}), 'seq'), ${last})`.execute(queries);
  // Without new statistics, PostgreSQL would plan queries as if the table were still empty.
  await sql`analyze ${sql.id(table)}`.execute(queries);
}
