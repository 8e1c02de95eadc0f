import type { Database } from "./database.js";
import { MIGRATIONS, type Migration } from "./migrations.js";
import { StoreError } from "./store.js";
import type { Queries } from "./tables.js";

/** Gives the schema version, or 0 for an empty database. Throws for a newer store and for another program's database. */
export async function readVersion(
  database: Pick<Database, "label" | "tableNames">,
  queries: Queries,
  latest: number = MIGRATIONS.length,
): Promise<number> {
  const tables = await database.tableNames(queries);
  if (tables.length === 0) return 0;
  const row = tables.includes("telltale_schema")
    ? await queries.selectFrom("telltale_schema").select("version").executeTakeFirst()
    : undefined;
  if (!row) {
    throw new StoreError(
      `${database.label} is a database of some other program, so it was left as it is. Give Telltale one of its own.`,
    );
  }
  if (row.version > latest) {
    throw new StoreError(
      `${database.label} was written by a newer Telltale: it has schema version ${row.version}, and this one reads up to ${latest}. It was left as it is. Upgrade Telltale, or use another database.`,
    );
  }
  return row.version;
}

/** Applies the missing migrations: all of them, or none. Replicas may do so at the same time. */
export async function migrate(database: Database, migrations: readonly Migration[] = MIGRATIONS): Promise<void> {
  const latest = migrations.length;
  if ((await readVersion(database, database.reader, latest)) === latest) return;
  await database.write((queries) => migrateWithin(database, queries, migrations));
}

/** As `migrate`, but inside a transaction that the caller has begun. */
export async function migrateWithin(
  database: Database,
  queries: Queries,
  migrations: readonly Migration[],
): Promise<void> {
  const latest = migrations.length;
  await database.lock(queries, "schema");
  const version = await readVersion(database, queries, latest);
  if ((await database.tableNames(queries)).length === 0) {
    await queries.schema
      .createTable("telltale_schema")
      .addColumn("version", "integer", (column) => column.notNull())
      .execute();
    await queries.insertInto("telltale_schema").values({ version }).execute();
  }
  for (const migration of migrations.slice(version)) await migration(queries, database);
  await queries.updateTable("telltale_schema").set({ version: latest }).execute();
}
