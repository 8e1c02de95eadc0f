import { messageOf } from "../../core/events/printable.js";
import { kindOf } from "./location.js";
import { migrate } from "./migrate.js";
import { sqlStore } from "./sql-store.js";
import { openSqlite } from "./sqlite/sqlite.js";
import { makeShrinkable } from "./sqlite/sqlite-upkeep.js";
import type { Store } from "./store.js";

/**
 * Opens the store in a SQLite file, in `:memory:` or at a PostgreSQL URL, and creates it or brings it up to date if
 * need be. `warn` hears of settings of the database that put data at risk.
 *
 * @example
 * const store = await openStore("data/telltale.db");
 */
export async function openStore(location: string, warn?: (message: string) => void): Promise<Store> {
  if (kindOf(location) === "postgres") {
    const { openPostgres } = await import("./postgres/postgres.js");
    return sqlStore(await openPostgres(location, { warn }));
  }
  const database = await openSqlite(location);
  try {
    await migrate(database);
  } catch (error) {
    await database.close();
    throw error;
  }
  await makeShrinkable(database.autocommit).catch((error) => {
    warn?.(`${messageOf(error)} It works, but cannot shrink until a start has been able to rewrite it.`);
  });
  return sqlStore(database);
}
