import type { Database } from "../database.js";
import type { Queries } from "../tables.js";

/** What a backup holds. */
export interface Contents {
  createdAt: string;
  /** By table. */
  rows: Record<string, number>;
}

/** All tables that the migrations make, by name. They are asked for, so that a new one cannot be forgotten. */
export async function dataTables(store: Pick<Database, "tableNames">, queries: Queries): Promise<string[]> {
  return (await store.tableNames(queries)).filter((name) => name !== "telltale_schema").sort();
}
