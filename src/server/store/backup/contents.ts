import type { Database } from "../database.js";
import type { Queries, Tables } from "../tables.js";

/** What a backup holds. */
export interface Contents {
  createdAt: string;
  /** By table. */
  rows: Record<string, number>;
}

/** One that a migration drops must stay listed, for older stores and backups. */
const OWN_TABLES: Record<Exclude<keyof Tables, "telltale_schema">, true> = {
  agents: true,
  deliveries: true,
  entries: true,
  event_ids: true,
  findings: true,
  leases: true,
  marks: true,
  notices: true,
  runs: true,
  scores: true,
  snapshots: true,
  spans: true,
  traces: true,
  triggers: true,
};

/** By name. Not those that a person or a tool has put beside them, which no restore could make again. */
export async function dataTables(store: Pick<Database, "tableNames">, queries: Queries): Promise<string[]> {
  return (await store.tableNames(queries)).filter((name) => Object.hasOwn(OWN_TABLES, name)).sort();
}
