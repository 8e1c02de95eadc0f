import { type SqlBool, sql } from "kysely";
import type { Snapshot } from "../../../core/engine/state/snapshot.js";
import type { AgentRecord, ScorePoint } from "../records.js";
import { runStatement } from "../statement.js";
import type { TimeRange } from "../store.js";
import type { Queries } from "../tables.js";
import { NAME_COLUMNS, type NameColumns, nameOf } from "./agent-names.js";
import { fromBody, toErasableBody, toText, toWholeText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { checkedLimit, firstRows, matches } from "./selection.js";

const PAGE_AGENTS = 500;

export async function getAgent(queries: Queries, name: string): Promise<AgentRecord | undefined> {
  const [row] = await runStatement<{ body: string }>(queries, "select body from agents where name = $1", [
    toText(name),
  ]);
  return row && fromBody<AgentRecord>(row.body);
}

export async function getSnapshot(queries: Queries, name: string): Promise<Snapshot | undefined> {
  const row = await queries.selectFrom("snapshots").select("body").where("agent", "=", toText(name)).executeTakeFirst();
  return row && fromBody<Snapshot>(row.body);
}

export async function saveAgent(queries: Queries, record: AgentRecord, snapshot?: Snapshot): Promise<void> {
  const name = toText(record.name);
  const times = { due_at: record.dueAt, tail_since: record.tail.since ?? null };
  // A process's record may hold a deployed definition, which is stored as it came.
  const body = record.notes.process ? toErasableBody(record) : JSON.stringify(record);
  const row = { name, revision: toWholeText(record.revision), ...times, body };
  await insertRows(queries, "agents", [row], { replaceBy: ["name"] });
  if (snapshot === undefined) return;
  await insertRows(queries, "snapshots", [{ agent: name, body: JSON.stringify(snapshot) }], { replaceBy: ["agent"] });
}

export async function deleteAgent(queries: Queries, name: string): Promise<void> {
  const agent = toText(name);
  const notices = queries.selectFrom("notices").select("id").where("agent", "=", agent);
  await queries.deleteFrom("deliveries").where("notice_id", "in", notices).execute();
  const tables = ["notices", "scores", "findings", "runs", "entries", "event_ids", "triggers", "snapshots"] as const;
  for (const table of [...tables, "incidents", "labels", "receipts", "slices", "slice_values", "feedback"] as const) {
    await queries.deleteFrom(table).where("agent", "=", agent).execute();
  }
  await queries.deleteFrom("agents").where("name", "=", agent).execute();
}

export async function countAgents(queries: Queries): Promise<number> {
  const row = await queries.selectFrom("agents").select(queries.fn.countAll().as("count")).executeTakeFirstOrThrow();
  return Number(row.count);
}

export async function listAgents<Part = AgentRecord>(
  queries: Queries,
  pick = (record: AgentRecord): Part | undefined => record as Part,
): Promise<Part[]> {
  const picked: { name: string; part: Part }[] = [];
  for (let after: string | undefined, isDone = false; !isDone; ) {
    const { rows, hasMore } = await firstRows<"agents", { name: string; body: string }>(
      queries,
      { table: "agents", equal: {}, also: after === undefined ? [] : [sql<SqlBool>`name > ${after}`] },
      { by: ["name"], direction: "asc", limit: PAGE_AGENTS },
    );
    for (const { body } of rows) {
      const record = fromBody<AgentRecord>(body);
      const part = pick(record);
      if (part !== undefined) picked.push({ name: record.name, part });
    }
    [after, isDone] = [rows.at(-1)?.name, !hasMore];
  }
  // Sorted here, because the column holds escaped or hashed names.
  return picked.sort((a, b) => (a.name < b.name ? -1 : 1)).map(({ part }) => part);
}

export async function dueAgents(queries: Queries, now: number, limit: number): Promise<string[]> {
  const due = `select ${NAME_COLUMNS} from agents where due_at <= $1 order by due_at, name limit $2`;
  return (await runStatement<NameColumns>(queries, due, [now, checkedLimit(limit)])).map(nameOf);
}

export function addScorePoint(queries: Queries, point: ScorePoint): Promise<void> {
  const row = { agent: toText(point.agent), scored_at: point.time, body: JSON.stringify(point) };
  return insertRows(queries, "scores", [row], { replaceBy: ["agent", "scored_at"] });
}

export async function listScores(
  queries: Queries,
  agent: string,
  { limit, ...range }: TimeRange & { limit: number },
): Promise<ScorePoint[]> {
  const rows = await queries
    .selectFrom("scores")
    .select("body")
    .where(matches({ table: "scores", equal: { agent }, time: "scored_at", range }))
    .orderBy("scored_at", "desc")
    .limit(checkedLimit(limit))
    .execute();
  return rows.reverse().map(({ body }) => fromBody(body));
}
