import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Finding } from "../../../core/events/finding.js";
import { lookupKey, type SliceValue, TAG_PREFIX, valuesOfRun } from "../../../core/events/slice-filter.js";
import type { RunRow } from "../records.js";
import { runStatement } from "../statement.js";
import type { Store } from "../store.js";
import type { Queries } from "../tables.js";
import { fromText, toBoundedText, toText, toWholeText } from "./columns.js";
import { checkedLimit } from "./selection.js";

/** The values of this field are the names of an agent's tags. */
export const TAG_NAMES = "tags";

type Indexed = Pick<RunRow, "startedAt"> & { values: SliceValue[] };

const INDEX_FINDINGS = `insert into slices (run_seq, list, row_seq, field, value, agent, listed_at)
  select runs.seq, 'findings', findings.seq, field, value, runs.agent, found_at from findings, runs, slices
  where runs.agent = findings.agent and runs.run = findings.run and run_seq = runs.seq and list || '' = 'runs'`;

/**
 * Keeps the index of slices in step with the runs and findings of one transaction. A run is saved with every batch,
 * so the index is written only where the run differs from what the transaction has read.
 */
export class SliceIndex {
  private readonly known = new Map<string, Indexed>();

  constructor(private readonly queries: Queries) {}

  /** `rows` are those of the `runs` that the store has. */
  noteRead(agent: string, runs: readonly string[], rows: readonly RunRow[]): void {
    for (const run of runs) this.known.set(keyOf({ agent, run }), { startedAt: 0, values: [] });
    for (const row of rows) this.known.set(keyOf(row), { startedAt: row.startedAt, values: valuesOfRun(row) });
  }

  forget(): void {
    this.known.clear();
  }

  async addRuns(rows: readonly RunRow[]): Promise<void> {
    for (const row of rows) {
      const [before, values] = [this.known.get(keyOf(row)), valuesOfRun(row)];
      this.known.set(keyOf(row), { startedAt: row.startedAt, values });
      const stillHolds = ([field, value]: SliceValue): boolean =>
        before?.startedAt === row.startedAt && values.some((own) => own[0] === field && own[1] === value);
      const isKept = before?.values.every(stillHolds) === true;
      if (!isKept) await deleteSlices(this.queries, sql`agent = ${toText(row.agent)} and run = ${toText(row.run)}`);
      if (values.length > (isKept ? (before?.values.length ?? 0) : 0)) await indexRun(this.queries, row, values);
    }
  }

  async addFindings(findings: readonly Finding[]): Promise<void> {
    const text = `${INDEX_FINDINGS} and findings.agent = $1 and findings.id = $2 on conflict do nothing`;
    for (const { agent, run, id } of findings) {
      if (run === undefined || this.known.get(keyOf({ agent, run }))?.values.length === 0) continue;
      await runStatement(this.queries, text, [toText(agent), toText(id)]);
    }
  }
}

/** A field is indexed together with an agent and a value, which leave it little room in an entry of the index. */
export function toFieldText(field: string): string {
  return toBoundedText(field, 100);
}

function keyOf({ agent, run }: Pick<RunRow, "agent" | "run">): string {
  return JSON.stringify([agent, run]);
}

async function indexRun(queries: Queries, row: RunRow, values: readonly SliceValue[]): Promise<void> {
  const names = values.flatMap(([field]): SliceValue[] =>
    field.startsWith(TAG_PREFIX) ? [[TAG_NAMES, field.slice(TAG_PREFIX.length)]] : [],
  );
  const columns = [...values, ...names].map((each) => [
    toFieldText(each[0]),
    toText(lookupKey(each)),
    toWholeText(each[1]),
  ]);
  const tuples = columns.map((_, index) => `($${3 * index + 1}, $${3 * index + 2}, $${3 * index + 3})`);
  const count = 3 * columns.length;
  const source = `from (values ${tuples}) as given, runs where agent = $${count + 1} and run = $${count + 2}`;
  const run = [toText(row.agent), toText(row.run)];
  for (const text of [
    `insert into slices (run_seq, list, row_seq, field, value, agent, listed_at)
      select seq, 'runs', seq, column1, column2, agent, started_at ${source} on conflict do nothing`,
    `insert into slice_values (agent, field, value, shown, seen_at) select agent, column1, column2, column3, started_at ${source}
      on conflict (agent, field, value) do update set shown = excluded.shown,
      seen_at = case when excluded.seen_at > slice_values.seen_at then excluded.seen_at else slice_values.seen_at end`,
  ]) {
    await runStatement(queries, text, [...columns.flat(), ...run]);
  }
  await runStatement(queries, `${INDEX_FINDINGS} and runs.agent = $1 and runs.run = $2 on conflict do nothing`, run);
}

/** Takes the runs that meet a condition out of the index, with their findings and the values that no other run has. */
export async function deleteSlices(queries: Queries, isChosen: RawBuilder<SqlBool>): Promise<void> {
  const chosen = sql`(select seq from runs where ${isChosen})`;
  await sql`delete from slice_values where (agent, field, value) in (
    select agent, field, value from slices as own where run_seq in ${chosen} and list || '' = 'runs' and not exists (
      select 1 from slices where agent = own.agent and list = 'runs' and field = own.field and value = own.value
      and run_seq not in ${chosen}
    )
  )`.execute(queries);
  await sql`delete from slices where run_seq in ${chosen}`.execute(queries);
}

export async function listSliceValues(
  queries: Queries,
  agent: string,
  field: string,
  limit: number,
): ReturnType<Store["listSliceValues"]> {
  const own = queries
    .selectFrom("slice_values")
    .where("agent", "=", toText(agent))
    .where("field", "=", toFieldText(field));
  const latest = own.orderBy("seen_at", "desc").orderBy("value", "desc").limit(checkedLimit(limit));
  const rows = await latest.select(["shown", "seen_at"]).execute();
  return rows.map(({ shown, seen_at }) => ({ value: fromText(shown), seenAt: seen_at }));
}
