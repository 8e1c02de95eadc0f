import type { Database } from "../database.js";
import type { Queries, Tables } from "../tables.js";

/** What a backup holds. */
export interface Contents {
  createdAt: string;
  /** The number of rows in each table. */
  rows: Record<string, number>;
}

/** A table that a migration drops must stay listed, since older stores and backups have it. */
const OWN_TABLES: Record<Exclude<keyof Tables, "telltale_schema">, true> = {
  agents: true,
  deliveries: true,
  entries: true,
  event_ids: true,
  feedback: true,
  findings: true,
  incidents: true,
  labels: true,
  leases: true,
  marks: true,
  notices: true,
  receipts: true,
  rests: true,
  runs: true,
  scores: true,
  silences: true,
  slice_values: true,
  slices: true,
  snapshots: true,
  spans: true,
  traces: true,
  triggers: true,
};

/** Telltale's tables, sorted by name. Tables that others have added are left out, since a restore could not create them. */
export async function dataTables(store: Pick<Database, "tableNames">, queries: Queries): Promise<string[]> {
  return (await store.tableNames(queries)).filter((name) => Object.hasOwn(OWN_TABLES, name)).sort();
}
