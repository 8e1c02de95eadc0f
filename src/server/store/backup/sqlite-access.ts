import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { sql } from "kysely";
import { errorCode } from "../driver-errors.js";
import { inspectSqlite, openSqlite, tableNames, WAIT_MS } from "../sqlite/sqlite.js";
import { toStoreError } from "../sqlite/sqlite-errors.js";
import { StoreError } from "../store.js";
import { charsIn, inPages, type Row } from "./row-pages.js";
import type { BackupSource, RestoreTarget } from "./store-access.js";

const IN_USE_MS = 500;

export async function withSource<Result>(
  location: string,
  work: (store: BackupSource) => Promise<Result>,
): Promise<Result> {
  const path = resolve(location);
  const options = { label: `The store ${path}`, waitMs: WAIT_MS };
  const { label } = options;
  if (!existsSync(path)) throw new StoreError(`${label} does not exist.`);
  return inspectSqlite(path, options, async (queries, handle) => {
    // The transaction lasts until the handle is closed.
    handle.exec(`pragma busy_timeout = ${WAIT_MS}; begin`);
    return work({
      label,
      tableNames,
      queries,
      *rows(table): Generator<Row[]> {
        try {
          yield* inPages(
            handle.prepare<[], Row>(sql`select * from ${sql.id(table)}`.compile(queries).sql).iterate(),
            charsIn,
          );
        } catch (error) {
          throw toStoreError(label, error);
        }
      },
      async lastSeq(table): Promise<number> {
        const last = sql<{ seq: number }>`select seq from sqlite_sequence where name = ${table}`;
        return (await last.execute(queries)).rows[0]?.seq ?? 0;
      },
    });
  });
}

export async function withTarget<Result>(
  location: string,
  work: (store: RestoreTarget) => Promise<Result>,
): Promise<Result> {
  const database = await openSqlite(location, { waitMs: IN_USE_MS, isExclusive: true }).catch((error) => {
    if (!(error instanceof StoreError && errorCode(error.cause).startsWith("SQLITE_BUSY"))) throw error;
    throw new StoreError(`The store ${resolve(location)} is in use. Stop its server first.`);
  });
  try {
    return await database.write((queries) =>
      work({
        database,
        queries,
        async finishTable(table, lastSeq): Promise<void> {
          if (lastSeq === 0) return;
          await sql`delete from sqlite_sequence where name = ${table}`.execute(queries);
          await sql`insert into sqlite_sequence values (${table}, cast(${lastSeq} as integer))`.execute(queries);
        },
      }),
    );
  } finally {
    await database.close();
  }
}
