import { setTimeout } from "node:timers/promises";
import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Database } from "./database.js";
import { deleteChunks } from "./rows/entry-rows.js";
import type { Queries } from "./tables.js";

/** About so many rows go in one transaction, so that ingest never waits long. */
const STEP_ROWS = 500;
const STEP_RUNS = 50;
/** Those of a run's tables. A row of entries may hold a hundred. */
const STEP_ROWS_OF = { entries: 50, findings: STEP_ROWS };

type OfRuns = keyof typeof STEP_ROWS_OF;

/** Deletes a little, and says whether there may be more. */
type Step = (queries: Queries, before: number) => Promise<boolean>;

export async function prune(database: Database, before: number): Promise<void> {
  for (const step of [pruneRuns, runless("entries"), runless("findings"), pruneNotices, pruneScores, pruneTraces]) {
    // The pause lets requests and other processes have their turn.
    while (await database.write((queries) => step(queries, before))) await setTimeout(1);
  }
}

/** An agent's tail is spared, however old: one whose snapshot is damaged never gets a new one. */
function isOld(table: OfRuns | "runs", before: number): RawBuilder<SqlBool> {
  const own = sql.table(table);
  const tailSince = sql`(select tail_since from agents where name = ${own}.agent)`;
  return sql`${own}.received_at < ${before} and coalesce(${own}.received_at < ${tailSince}, true)`;
}

/** A run goes after its entries and findings, so a prune that is cut short leaves none of them behind for good. */
async function pruneRuns(queries: Queries, before: number): Promise<boolean> {
  const old = queries.selectFrom("runs").select(["seq", "agent", "run"]).where(isOld("runs", before));
  const runs = await old.orderBy("received_at").limit(STEP_RUNS).execute();
  const allowance = { ...STEP_ROWS_OF };
  for (const { seq, agent, run } of runs) {
    for (const table of ["entries", "findings"] as const) {
      const own = queries.selectFrom(table).select("seq").where("agent", "=", agent).where("run", "=", run);
      // An event that came after the run's end is younger than its row, and may be in a tail.
      const rows = await (table === "entries" ? own.where(isOld(table, before)) : own)
        .limit(allowance[table])
        .execute();
      await deleteRows(queries, table, rows);
      allowance[table] -= rows.length;
      if (allowance[table] === 0) return true;
    }
    await queries.deleteFrom("runs").where("seq", "=", seq).execute();
  }
  return runs.length === STEP_RUNS;
}

/** It keeps its place, so that the old rows of runs that still go on are passed over only once. */
function runless(table: OfRuns): Step {
  let place: { received_at: number; seq: number } | undefined;
  const own = sql.table(table);
  const hasRun = sql<SqlBool>`exists (select 1 from runs where agent = ${own}.agent and run = ${own}.run)`.as("hasRun");
  return async (queries, before) => {
    let old = queries.selectFrom(table).select(["received_at", "seq", hasRun]).where(isOld(table, before));
    if (place) old = old.where(sql<SqlBool>`(received_at, seq) > (${place.received_at}, ${place.seq})`);
    const rows = await old.orderBy("received_at").orderBy("seq").limit(STEP_ROWS_OF[table]).execute();
    place = rows.at(-1);
    await deleteRows(
      queries,
      table,
      rows.filter((row) => !row.hasRun),
    );
    return rows.length === STEP_ROWS_OF[table];
  };
}

async function deleteRows(queries: Queries, table: OfRuns, rows: readonly { seq: number }[]): Promise<void> {
  const seqs = rows.map(({ seq }) => seq);
  if (table === "entries") await deleteChunks(queries, seqs);
  else if (seqs.length > 0) await queries.deleteFrom(table).where("seq", "in", seqs).execute();
}

async function pruneNotices(queries: Queries, before: number): Promise<boolean> {
  const old = queries.selectFrom("notices").select("id").where("created_at", "<", before).where("has_pending", "<>", 1);
  const ids = (await old.limit(STEP_ROWS).execute()).map(({ id }) => id);
  if (ids.length === 0) return false;
  await queries.deleteFrom("deliveries").where("notice_id", "in", ids).execute();
  await queries.deleteFrom("notices").where("id", "in", ids).execute();
  return ids.length === STEP_ROWS;
}

async function pruneScores(queries: Queries, before: number): Promise<boolean> {
  const old = queries.selectFrom("scores").select("seq").where("scored_at", "<", before).limit(STEP_ROWS);
  const { numDeletedRows } = await queries.deleteFrom("scores").where("seq", "in", old).executeTakeFirst();
  return Number(numDeletedRows) === STEP_ROWS;
}

async function pruneTraces(queries: Queries, before: number): Promise<boolean> {
  const over = queries.selectFrom("traces").select("trace_id").where("due_at", "is", null);
  const ids = (await over.where("updated_at", "<", before).limit(STEP_ROWS).execute()).map((row) => row.trace_id);
  if (ids.length === 0) return false;
  for (const table of ["spans", "traces"] as const)
    await queries.deleteFrom(table).where("trace_id", "in", ids).execute();
  return ids.length === STEP_ROWS;
}
