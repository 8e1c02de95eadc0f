import { sql } from "kysely";
import type { RunRow } from "../records.js";
import { lookUp } from "../statement.js";
import type { Page, PageQuery, RunFilter, Store } from "../store.js";
import type { Queries } from "../tables.js";
import { batches, fromBody, toNullableText, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { matches, readPage, sourceOf, type TimedSelection } from "./selection.js";
import { inSlice } from "./slice-selection.js";

const STATUSES: { [Status in RunRow["status"]]: Status } = {
  ok: "ok",
  error: "error",
  stopped: "stopped",
  cancelled: "cancelled",
  open: "open",
};

/** An id such as "1" may be used by every agent. */
const MAX_RUNS_PER_ID = 16;

export async function getRuns(queries: Queries, agent: string, runs: readonly string[]): Promise<RunRow[]> {
  const found = await lookUp(queries, { table: "runs", key: "run", value: "body" }, agent, runs);
  return [...found.values()].map((body) => fromBody(body));
}

export async function findRuns(queries: Queries, runs: readonly string[]): Promise<RunRow[]> {
  const found: RunRow[] = [];
  for (const ids of batches([...new Set(runs)].map(toText))) {
    const { rows } = await sql<{ body: string }>`select body from (
      select body, row_number() over (partition by run order by started_at desc, seq desc) as place
      from runs where run in (${sql.join(ids)})
    ) as ranked where place <= ${MAX_RUNS_PER_ID}`.execute(queries);
    found.push(...rows.map(({ body }) => fromBody<RunRow>(body)));
  }
  return found;
}

export async function findParents(queries: Queries, runs: readonly string[]): Promise<Set<string>> {
  const found = new Set<string | null>();
  for (const ids of batches(runs.map(toText))) {
    const rows = await queries.selectFrom("runs").select("parent").distinct().where("parent", "in", ids).execute();
    for (const { parent } of rows) found.add(parent);
  }
  return new Set(runs.filter((run) => found.has(toText(run))));
}

export function saveRuns(queries: Queries, runs: readonly RunRow[]): Promise<void> {
  const rows = runs.map((run) => ({
    agent: toText(run.agent),
    run: toText(run.run),
    session: toNullableText(run.session),
    parent: toNullableText(run.parent),
    status: run.status,
    worst: run.worst ?? null,
    started_at: run.startedAt,
    received_at: run.receivedAt,
    body: JSON.stringify(run),
  }));
  return insertRows(queries, "runs", rows, { replaceBy: ["agent", "run"] });
}

export async function listRuns(queries: Queries, query: RunFilter & PageQuery): Promise<Page<RunRow>> {
  const page = await readPage(queries, await selectRuns(queries, query), query);
  return { ...page, items: page.items.map(({ body }) => fromBody(body)) };
}

export async function countRuns(queries: Queries, filter: RunFilter): ReturnType<Store["countRuns"]> {
  // Listing every status lets the database use the index on status and time, and read only the time range.
  const statuses = filter.statuses ?? Object.values(STATUSES);
  const selection = await selectRuns(queries, { ...filter, statuses });
  const rows = await queries
    .selectFrom(sourceOf(selection))
    .select(["status", queries.fn.countAll().as("count")])
    .where(matches(selection))
    .groupBy("status")
    .orderBy("status")
    .execute();
  return rows.map(({ status, count }) => ({ status, count: Number(count) }));
}

function selectRuns(queries: Queries, filter: RunFilter): Promise<TimedSelection<"runs">> {
  const { agent, session, parent, statuses, worst, ...range } = filter;
  const anyOf = { worst, status: statuses };
  const narrow = { session, parent };
  return inSlice(queries, { table: "runs", equal: { agent }, narrow, anyOf, time: "started_at", range }, filter);
}
