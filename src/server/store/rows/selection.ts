import { type AliasedRawBuilder, type RawBuilder, type SqlBool, sql } from "kysely";
import type { Page, PageQuery, TimeRange } from "../store.js";
import type { Queries, Tables } from "../tables.js";
import { toText } from "./columns.js";
import type { Column } from "./insert-rows.js";

type Condition = RawBuilder<SqlBool>;
type Filters<Table extends keyof Tables, Value> = Partial<Record<Column<Table>, Value>>;

/** Which rows of a table are wanted. A filter that is undefined matches every row, and an empty list none. */
export interface Selection<Table extends keyof Tables> {
  table: Table;
  /** A select that stands in for the table. */
  source?: RawBuilder<unknown>;
  equal: Filters<Table, string>;
  anyOf?: Filters<Table, readonly string[]>;
  /** Filters that leave few rows, such as a run. When one is set, its index is the one to use. */
  narrow?: Filters<Table, string>;
  also?: Condition[];
}

export type TimedSelection<Table extends keyof Tables> = Selection<Table> & { time: Column<Table>; range: TimeRange };

export interface BodyRow {
  seq: number;
  body: string;
}

/** SQLite joins at most 500 selects. */
const MAX_BRANCHES = 100;
/** One statement reads no further row once it has this many bytes. */
export const PAGE_BYTES = 2 * 2 ** 20;

interface Order {
  /** The last column must be unique. */
  by: string[];
  direction: "asc" | "desc";
  limit: number;
  maxBytes?: number;
}

export function sourceOf<Table extends keyof Tables>({
  table,
  source,
}: Selection<Table>): AliasedRawBuilder<Tables[Table], Table> {
  return sql<Tables[Table]>`${source ?? sql.table(table)}`.as(table);
}

export function isNarrow({ narrow }: Selection<keyof Tables>): boolean {
  return given(narrow).length > 0;
}

export function matches<Table extends keyof Tables>(selection: Selection<Table> | TimedSelection<Table>): Condition {
  const { equal, anyOf, narrow, also = [] } = selection;
  const narrowing = given(narrow).map(([column, value]) => sql`${sql.ref(column)} = ${toText(value)}`);
  // Appending '' hides a column's indexes from the planner, which could otherwise prefer them to the narrow filter's.
  const listed = (column: string): RawBuilder<unknown> =>
    narrowing.length > 0 ? sql`(${sql.ref(column)} || '')` : sql.ref(column);
  const conditions = [
    sql`1 = 1`,
    ...narrowing,
    ...given(equal).map(([column, value]) => sql`${sql.ref(column)} = ${toText(value)}`),
    ...given(anyOf).map(([column, values]) =>
      values.length > 0 ? sql`${listed(column)} in (${sql.join(values.map(toText))})` : sql`1 = 0`,
    ),
    ...also,
  ];
  if ("time" in selection) {
    const { since, until } = selection.range;
    if (since !== undefined) conditions.push(sql`${sql.ref(selection.time)} >= ${since}`);
    if (until !== undefined) conditions.push(sql`${sql.ref(selection.time)} < ${until}`);
  }
  return sql<SqlBool>`${sql.join(conditions, sql` and `)}`;
}

/**
 * The first rows in an order, up to a number and a size. With `in (a, b)` the database would sort every match, so each
 * value gets a select of its own that reads an index in order, and the time does not grow with the table.
 */
export async function firstRows<Table extends keyof Tables, Row extends { body: string } = BodyRow>(
  queries: Queries,
  selection: Selection<Table> | TimedSelection<Table>,
  { by, direction, limit, maxBytes = PAGE_BYTES }: Order,
): Promise<{ rows: Row[]; hasMore: boolean }> {
  const table = sql.table(selection.table);
  const key = sql.ref(by.at(-1) as string);
  const columns = sql.join(by.map((column) => sql.ref(column)));
  const order = sql`order by ${sql.join(by.map((column) => sql`${sql.ref(column)} ${sql.raw(direction)}`))}`;
  const ending = sql`${order} limit ${checkedLimit(limit) + 1}`;
  // Both databases know the size of a text without reading it.
  const selects = branches(selection).map(
    (branch) =>
      sql`select ${columns}, octet_length(body) as bytes from ${sourceOf(selection)} where ${matches(branch)} ${ending}`,
  );
  const parts = selects.map((select) => sql`select * from (${select}) as branch`);
  const sizes = selects.length > 1 ? sql`${sql.join(parts, sql` union all `)} ${ending}` : selects[0];
  const { rows: all } = await sql<Row>`select ${columns},
    case when sum(bytes) over (${order} rows unbounded preceding) - bytes < ${maxBytes}
      then (select body from ${table} where ${key} = sizes.${key}) end as body
    from (${sizes}) as sizes ${order}`.execute(queries);
  const rows = all.filter(({ body }) => body !== null).slice(0, limit);
  return { rows, hasMore: rows.length < all.length };
}

/** Newest first. The cursor is a place in that order, so rows that come or go do not shift later pages. */
export async function readPage<Table extends keyof Tables>(
  queries: Queries,
  selection: TimedSelection<Table>,
  { limit, cursor }: PageQuery,
): Promise<Page<BodyRow>> {
  const { time } = selection;
  const also = [...(selection.also ?? [])];
  let { since, until } = selection.range;
  if (cursor !== undefined) {
    const place = parseCursor(cursor);
    also.push(sql<SqlBool>`(${sql.ref(time)}, seq) < (${sql.join(place)})`);
    // The looser of two upper bounds is dropped, or the database might start its index scan there.
    if (until !== undefined && place[0] < until) until = undefined;
  }
  const { rows: items, hasMore } = await firstRows<Table, BodyRow & Record<string, unknown>>(
    queries,
    { ...selection, also, range: { since, until } },
    { by: [time, "seq"], direction: "desc", limit },
  );
  const last = items.at(-1);
  return last && hasMore ? { items, next: toCursor(Number(last[time]), Number(last.seq)) } : { items };
}

/** A limit is checked, because SQLite reads a negative one as no limit. */
export function checkedLimit(limit: number): number {
  if (Number.isInteger(limit) && limit >= 0) return Math.min(limit, 2 ** 31);
  throw new RangeError(`A limit must be a whole number, 0 or more, and ${limit} is not.`);
}

/** One selection for each combination of the lists' values. */
function branches<Chosen extends Selection<keyof Tables>>(selection: Chosen): Chosen[] {
  let split = [selection];
  if (isNarrow(selection) || selection.source) return split;
  for (const [column, listed] of given(selection.anyOf)) {
    const values = [...new Set(listed)];
    if (values.length === 0 || split.length * values.length > MAX_BRANCHES) continue;
    split = split.flatMap((part) => values.map((value) => ({ ...part, anyOf: { ...part.anyOf, [column]: [value] } })));
  }
  return split;
}

function given<Value>(filters: Partial<Record<string, Value>> = {}): [string, Value][] {
  return Object.entries(filters).filter((filter): filter is [string, Value] => filter[1] !== undefined);
}

function toCursor(time: number, seq: number): string {
  return Buffer.from(`${time} ${seq}`).toString("base64url");
}

function parseCursor(cursor: string): [time: number, seq: number] {
  const [time = Number.NaN, seq = Number.NaN] = Buffer.from(cursor, "base64url").toString().split(" ").map(Number);
  if (Number.isFinite(time) && Number.isSafeInteger(seq) && toCursor(time, seq) === cursor) return [time, seq];
  throw new RangeError('The cursor is not one that a page gave. Pass the "next" of the page before, unchanged.');
}
