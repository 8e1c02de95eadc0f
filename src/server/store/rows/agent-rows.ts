import type { Snapshot } from "../../../core/engine/state/snapshot.js";
import type { AgentRecord, ScorePoint } from "../records.js";
import { runStatement } from "../statement.js";
import type { TimeRange } from "../store.js";
import type { Queries } from "../tables.js";
import { NAME_COLUMNS, type NameColumns, nameOf } from "./agent-names.js";
import { fromBody, toText, toWholeText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { checkedLimit, firstRows } from "./selection.js";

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
  const row = { name, revision: toWholeText(record.revision), ...times, body: JSON.stringify(record) };
  await insertRows(queries, "agents", [row], { replaceBy: ["name"] });
  if (snapshot === undefined) return;
  await insertRows(queries, "snapshots", [{ agent: name, body: JSON.stringify(snapshot) }], { replaceBy: ["agent"] });
}

export async function deleteAgent(queries: Queries, name: string): Promise<void> {
  const agent = toText(name);
  const notices = queries.selectFrom("notices").select("id").where("agent", "=", agent);
  await queries.deleteFrom("deliveries").where("notice_id", "in", notices).execute();
  const tables = ["notices", "scores", "findings", "runs", "entries", "event_ids", "triggers", "snapshots"] as const;
  for (const table of [...tables, "incidents", "labels", "receipts"] as const) {
    await queries.deleteFrom(table).where("agent", "=", agent).execute();
  }
  await queries.deleteFrom("agents").where("name", "=", agent).execute();
}

export async function countAgents(queries: Queries): Promise<number> {
  const row = await queries.selectFrom("agents").select(queries.fn.countAll().as("count")).executeTakeFirstOrThrow();
  return Number(row.count);
}

export async function listAgents(queries: Queries): Promise<AgentRecord[]> {
  const rows = await queries.selectFrom("agents").select("body").execute();
  // Sorted here, because each database orders text in its own way.
  return rows.map(({ body }) => fromBody<AgentRecord>(body)).sort((a, b) => (a.name < b.name ? -1 : 1));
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
  const rows = await firstRows(
    queries,
    { table: "scores", equal: { agent }, time: "scored_at", range },
    { by: ["scored_at"], direction: "desc", limit },
  );
  return rows.reverse().map(({ body }) => fromBody(body));
}
