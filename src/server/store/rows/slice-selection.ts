import { type RawBuilder, type SqlBool, sql } from "kysely";
import { lookupKey, type SliceFilter, type SliceValue, valuesOfFilter } from "../../../core/events/slice-filter.js";
import type { Queries } from "../tables.js";
import { toText } from "./columns.js";
import { isNarrow, type TimedSelection } from "./selection.js";

import { toFieldText } from "./slice-rows.js";

type List = "runs" | "findings";

/** The columns that a selection may ask for, besides those that the index has. */
const COLUMNS: Record<List, string> = { runs: "status, worst, body", findings: "type, severity, body" };
/** To find the rarest of several values, each is counted up to this many rows. */
const MAX_COUNTED = 2000;

/** Narrows a selection to a slice. It then reads the rarest value's rows in order, so other runs cost nothing. */
export async function inSlice<Table extends List>(
  queries: Queries,
  selection: TimedSelection<Table>,
  filter: SliceFilter,
): Promise<TimedSelection<Table>> {
  const { table, time, equal } = selection;
  const values = valuesOfFilter(filter);
  if (values.length === 0) return selection;
  const rowsWith = (value: SliceValue): RawBuilder<SqlBool> =>
    sql`list = ${sql.lit(table)} and field = ${toFieldText(value[0])} and value = ${toText(lookupKey(value))}`;
  const has = (value: SliceValue): RawBuilder<SqlBool> =>
    sql`exists (select 1 from slices where row_seq = ${sql.table(table)}.seq and ${rowsWith(value)})`;
  if (isNarrow(selection)) return { ...selection, also: values.map(has) };

  const { agent } = equal as { agent?: string };
  const ofAgent = agent === undefined ? sql`` : sql`and agent = ${toText(agent)}`;
  const counts: number[] = [];
  for (const value of values.length > 1 ? values : []) {
    const some = sql`select 1 from slices where ${rowsWith(value)} ${ofAgent} limit ${MAX_COUNTED}`;
    const { rows } = await sql<{ count: number }>`select count(*) as count from (${some}) as counted`.execute(queries);
    counts.push(Number(rows[0]?.count));
  }
  const [rarest] = values.splice(Math.max(0, counts.indexOf(Math.min(...counts))), 1) as [SliceValue];
  // SQLite takes a cross join as the order in which to read the tables.
  const source = sql`(select row_seq as seq, slices.agent, listed_at as ${sql.ref(time)}, ${sql.raw(COLUMNS[table])}
    from slices cross join ${sql.table(table)} as listed where listed.seq = row_seq and ${rowsWith(rarest)})`;
  return { ...selection, source, also: values.map(has) };
}
