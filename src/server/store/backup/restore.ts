import type { Readable } from "node:stream";
import { type Insertable, sql } from "kysely";
import { migrateWithin, readVersion } from "../migrate.js";
import { MIGRATIONS, type Migration } from "../migrations.js";
import { insertRows } from "../rows/insert-rows.js";
import { StoreError } from "../store.js";
import type { Tables } from "../tables.js";
import { damaged, fromNewer, type Part, readBackup } from "./backup-file.js";
import { type Contents, dataTables } from "./contents.js";
import { loadAccess } from "./load-access.js";
import type { RestoreTarget } from "./store-access.js";

/** A server writes to these tables as soon as it starts, so rows in them do not make a store count as used. */
const BOOKKEEPING = ["marks", "leases"];

interface RestoreOptions {
  /** Delete what the store holds. Without this, the store must be empty. */
  replace?: boolean;
  migrations?: readonly Migration[];
}

/**
 * Makes the store what the backup holds, in one transaction. The tables are made as they were then, filled, and then
 * migrated, so that any later release can read any backup.
 */
export async function restore(
  location: string,
  bytes: Readable,
  { replace = false, migrations = MIGRATIONS }: RestoreOptions = {},
): Promise<Contents> {
  const access = await loadAccess(location);
  const { header, parts } = await readBackup(bytes);
  if (header.schema > migrations.length) {
    throw fromNewer(`it has schema version ${header.schema}, and this one reads up to ${migrations.length}`);
  }
  return access.withTarget(location, async (store) => {
    const { database, queries } = store;
    await database.lock(queries, "schema");
    if ((await readVersion(database, queries, migrations.length)) > 0) await clear(store, replace);
    await migrateWithin(database, queries, migrations.slice(0, header.schema));
    const rows = await fill(store, parts);
    await migrateWithin(database, queries, migrations);
    return { createdAt: header.createdAt, rows };
  });
}

async function clear({ database, queries }: RestoreTarget, replace: boolean): Promise<void> {
  const tables = await dataTables(database, queries);
  for (const table of replace ? [] : tables.filter((name) => !BOOKKEEPING.includes(name))) {
    const { rows } = await sql`select 1 from ${sql.id(table)} limit 1`.execute(queries);
    if (rows.length > 0) {
      throw new StoreError(
        `${database.label} is not empty. Restore to a new one, or pass --replace to delete all that it holds.`,
      );
    }
  }
  for (const table of tables) await queries.schema.dropTable(table).execute();
  // The version table stays, or a store with someone's own tables in it would look like another program's database.
  await queries.updateTable("telltale_schema").set({ version: 0 }).execute();
}

async function fill(
  { database, queries, finishTable }: RestoreTarget,
  parts: AsyncIterable<Part>,
): Promise<Contents["rows"]> {
  const missing = new Set(await dataTables(database, queries));
  const filled: { table: string; lastSeq: number; count: number }[] = [];
  for await (const part of parts) {
    const current = filled.at(-1);
    if ("table" in part) {
      if (!missing.delete(part.table)) throw damaged(`it has a table "${part.table}" too many`);
      filled.push({ ...part, count: 0 });
      // A migration may have put rows there.
      await queries
        .deleteFrom(part.table as keyof Tables)
        .execute()
        .catch((error) => throwAfterChecksum(parts, error));
    } else if (current) {
      const rows = part.rows as Insertable<Tables[keyof Tables]>[];
      await insertRows(queries, current.table as keyof Tables, rows).catch((error) => throwAfterChecksum(parts, error));
      current.count += part.rows.length;
    } else throw damaged("it has rows of no table");
  }
  if (missing.size > 0) throw damaged(`it lacks the table "${[...missing][0]}"`);
  for (const { table, lastSeq } of filled) await finishTable(table, lastSeq);
  return Object.fromEntries(filled.map(({ table, count }) => [table, count]));
}

/** The store may have refused a row because the file is damaged. Reading on to gzip's checksum throws that error instead. */
async function throwAfterChecksum(rest: AsyncIterable<Part>, storeError: unknown): Promise<never> {
  for await (const _ of rest);
  throw storeError;
}
