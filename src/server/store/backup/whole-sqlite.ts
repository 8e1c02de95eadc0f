import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { sql } from "kysely";
import { inspectSqlite, openSqlite, tableNames } from "../sqlite/sqlite.js";
import { errorCode, toStoreError } from "../sqlite/sqlite-errors.js";
import { StoreError } from "../store.js";
import { portions, type Row } from "./rows.js";
import type { FrozenStore, SeizedStore } from "./whole-store.js";

const PATIENCE_MS = 5000;
const IN_USE_MS = 500;

export async function read<Result>(location: string, work: (store: FrozenStore) => Promise<Result>): Promise<Result> {
  const path = resolve(location);
  const options = { label: `The store ${path}`, patienceMs: PATIENCE_MS };
  const { label } = options;
  if (!existsSync(path)) throw new StoreError(`${label} does not exist.`);
  return inspectSqlite(path, options, async (queries, handle) => {
    // The transaction lasts until the handle is closed.
    handle.exec(`pragma busy_timeout = ${PATIENCE_MS}; begin`);
    return work({
      label,
      tableNames,
      queries,
      *rows(table): Generator<Row[]> {
        try {
          yield* portions(handle.prepare<[], Row>(sql`select * from ${sql.id(table)}`.compile(queries).sql).iterate());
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

export async function rewrite<Result>(
  location: string,
  work: (store: SeizedStore) => Promise<Result>,
): Promise<Result> {
  const database = await openSqlite(location, IN_USE_MS, true).catch((error) => {
    if (!(error instanceof StoreError && errorCode(error.cause).startsWith("SQLITE_BUSY"))) throw error;
    throw new StoreError(`The store ${resolve(location)} is in use. Stop its server first.`);
  });
  try {
    return await database.write((queries) =>
      work({
        database,
        queries,
        async settle(table, lastSeq): Promise<void> {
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
