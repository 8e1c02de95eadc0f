import { setTimeout } from "node:timers/promises";
import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Work } from "./database.js";
import { deleteChunks } from "./rows/entry-rows.js";
import { deleteSlices } from "./rows/slice-rows.js";
import type { Queries } from "./tables.js";

/** A transaction deletes about this many rows, so that ingest never waits long. */
const STEP_ROWS = 500;
const STEP_RUNS = 50;

/** A larger row counts as several, since a step reads the entries that it deletes and SQLite overwrites them. */
const ROW_BYTES = 2048;
const BYTES = sql<number>`octet_length(body)`.as("bytes");

type RunTable = "entries" | "findings";

/** Deletes a little, and says whether there may be more. */
type Step = (queries: Queries, before: number) => Promise<boolean>;

/** `write` runs one step in a transaction. */
export async function prune(write: (work: Work<boolean>) => Promise<boolean>, before: number): Promise<void> {
  for (const step of [
    pruneRuns,
    pruneWithoutRun("entries"),
    pruneWithoutRun("findings"),
    pruneFeedback,
    pruneNotices,
    pruneRests,
    pruneScores,
    pruneIncidents,
    pruneSilences,
    pruneReceipts,
    pruneTraces,
  ]) {
    // The pause lets requests and other processes have their turn.
    while (await write((queries) => step(queries, before))) await setTimeout(1);
  }
}

/** Rows since an agent's last snapshot never count as old, because its state is rebuilt from them. */
function isOld(table: RunTable | "runs", before: number): RawBuilder<SqlBool> {
  const own = sql.table(table);
  const tailSince = sql`(select tail_since from agents where name = ${own}.agent)`;
  return sql`${own}.received_at < ${before} and coalesce(${own}.received_at < ${tailSince}, true)`;
}

/**
 * A run goes after its entries and findings, so a prune that is cut short leaves none of them behind for good. Each
 * statement covers all the runs of a step: on a busy server, statements for one run at a time fall behind ingest.
 */
async function pruneRuns(queries: Queries, before: number): Promise<boolean> {
  const old = queries.selectFrom("runs").select("seq").where(isOld("runs", before));
  const seqs = (await old.orderBy("received_at").limit(STEP_RUNS).execute()).map(({ seq }) => seq);
  if (seqs.length === 0) return false;
  const isOfRuns = sql<SqlBool>`(agent, run) in (select agent, run from runs where seq in (${sql.join(seqs)}))`;
  for (const table of ["entries", "findings"] as const) {
    const own = queries.selectFrom(table).select(["seq", BYTES]).where(isOfRuns);
    // An event that came after its run's end is younger than the run's row, so its own age is checked.
    const rows = await (table === "entries" ? own.where(isOld(table, before)) : own).limit(STEP_ROWS).execute();
    const { taken, left } = takeStep(rows);
    await deleteRows(queries, table, taken);
    if (left <= 0) return true;
  }
  await deleteSlices(queries, sql`seq in (${sql.join(seqs)})`);
  await queries.deleteFrom("feedback").where(isOfRuns).execute();
  await queries.deleteFrom("runs").where("seq", "in", seqs).execute();
  return seqs.length === STEP_RUNS;
}

/** Deletes rows that belong to no stored run. Each step goes on from the last, so rows that stay are read only once. */
function pruneWithoutRun(table: RunTable): Step {
  let place: { received_at: number; seq: number } | undefined;
  const own = sql.table(table);
  const hasRun = sql<SqlBool>`exists (select 1 from runs where agent = ${own}.agent and run = ${own}.run)`.as("hasRun");
  return async (queries, before) => {
    let old = queries.selectFrom(table).select(["received_at", "seq", BYTES, hasRun]).where(isOld(table, before));
    if (place) old = old.where(sql<SqlBool>`(received_at, seq) > (${place.received_at}, ${place.seq})`);
    const rows = await old.orderBy("received_at").orderBy("seq").limit(STEP_ROWS).execute();
    const { taken, left } = takeStep(rows);
    place = taken.at(-1);
    await deleteRows(
      queries,
      table,
      taken.filter((row) => !row.hasRun),
    );
    return left <= 0;
  };
}

function takeStep<Row extends { bytes: number }>(rows: Row[]): { taken: Row[]; left: number } {
  const taken: Row[] = [];
  let left = STEP_ROWS;
  for (const row of rows) {
    if (left <= 0) break;
    taken.push(row);
    left -= Math.max(1, Math.ceil(row.bytes / ROW_BYTES));
  }
  return { taken, left };
}

async function deleteRows(queries: Queries, table: RunTable, rows: readonly { seq: number }[]): Promise<void> {
  const seqs = rows.map(({ seq }) => seq);
  if (table === "entries") await deleteChunks(queries, seqs);
  else if (seqs.length > 0) await queries.deleteFrom(table).where("seq", "in", seqs).execute();
}

/** Deletes feedback whose run never came. */
async function pruneFeedback(queries: Queries, before: number): Promise<boolean> {
  const old = sql`select agent, run from feedback as own where received_at < ${before}
    and not exists (select 1 from runs where agent = own.agent and run = own.run) limit ${STEP_ROWS}`;
  const deleted = await queries.deleteFrom("feedback").where(sql<SqlBool>`(agent, run) in (${old})`).executeTakeFirst();
  return Number(deleted.numDeletedRows) === STEP_ROWS;
}

async function pruneNotices(queries: Queries, before: number): Promise<boolean> {
  const old = queries.selectFrom("notices").select("id").where("created_at", "<", before).where("has_pending", "<>", 1);
  const ids = (await old.limit(STEP_ROWS).execute()).map(({ id }) => id);
  if (ids.length === 0) return false;
  await queries.deleteFrom("deliveries").where("notice_id", "in", ids).execute();
  await queries.deleteFrom("notices").where("id", "in", ids).execute();
  return ids.length === STEP_ROWS;
}

/** One step is enough, since a destination has only a row or two. */
async function pruneRests(queries: Queries, before: number): Promise<boolean> {
  await queries.deleteFrom("rests").where("ends_at", "<", before).execute();
  return false;
}

async function pruneScores(queries: Queries, before: number): Promise<boolean> {
  const old = queries.selectFrom("scores").select("seq").where("scored_at", "<", before).limit(STEP_ROWS);
  const { numDeletedRows } = await queries.deleteFrom("scores").where("seq", "in", old).executeTakeFirst();
  return Number(numDeletedRows) === STEP_ROWS;
}

async function pruneIncidents(queries: Queries, before: number): Promise<boolean> {
  const isOver = sql<SqlBool>`state = 'resolved' and received_at < ${before}`;
  const old = queries.selectFrom("incidents").select("seq").where(isOver).limit(STEP_ROWS);
  // The condition is repeated, since an incident may relapse between the choice and the deletion.
  const deleted = await queries.deleteFrom("incidents").where("seq", "in", old).where(isOver).executeTakeFirst();
  return Number(deleted.numDeletedRows) === STEP_ROWS;
}

async function pruneSilences(queries: Queries, before: number): Promise<boolean> {
  await queries.deleteFrom("silences").where("kept_until", "<", before).execute();
  return false;
}

async function pruneReceipts(queries: Queries, before: number): Promise<boolean> {
  const old = sql`select agent, id from receipts where kept_until < ${before} limit ${STEP_ROWS}`;
  // The condition is repeated, since a key may be used again between the choice and the deletion.
  const deletion = queries.deleteFrom("receipts").where(sql<SqlBool>`(agent, id) in (${old})`);
  const { numDeletedRows } = await deletion.where("kept_until", "<", before).executeTakeFirst();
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
