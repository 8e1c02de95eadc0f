import { requireSqlite, type SqliteModule } from "../../../traces/readers/input/sqlite-module.js";
import { StoreError } from "../store.js";

export function loadSqlite(load?: (id: string) => unknown, nodeVersion?: string): SqliteModule {
  try {
    return requireSqlite("The store", load, nodeVersion);
  } catch (cause) {
    throw new StoreError(`${(cause as Error).message} A postgres:// database works without it.`, { cause });
  }
}
