import { migrate } from "./migrate.js";
import { sqlStore } from "./sql-store.js";
import { openSqlite } from "./sqlite.js";
import { type Store, StoreError } from "./store.js";

/**
 * Opens the store in a SQLite file, which is created or brought up to date if need be, or in `:memory:`.
 *
 * @example
 * const store = await openStore("data/telltale.db");
 */
export async function openStore(location: string): Promise<Store> {
  // A URL may hold a password, so no message repeats more than its scheme.
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(location.trim())?.[1];
  if (scheme) {
    const kind = /^postgres(ql)?$/i.test(scheme) ? "PostgreSQL" : `A ${scheme}:// URL`;
    throw new StoreError(`${kind} is not supported by this version of Telltale. Give the path of a SQLite file.`);
  }
  if (location.trim() === "") throw new StoreError("The database has no name. Give the path of a SQLite file.");
  const database = await openSqlite(location);
  try {
    await migrate(database);
  } catch (error) {
    await database.close();
    throw error;
  }
  return sqlStore(database);
}
