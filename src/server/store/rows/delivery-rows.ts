import { type RawBuilder, type Selectable, type SqlBool, sql } from "kysely";
import type { Delivery, NoticeRecord } from "../../../guard/notify/records.js";
import type { Database } from "../database.js";
import type { Store } from "../store.js";
import type { Queries, Tables } from "../tables.js";
import { batches, fromBody, fromText, toText, toWholeText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { checkedLimit } from "./selection.js";

export function addDeliveries(queries: Queries, deliveries: readonly Delivery[]): Promise<void> {
  const rows = deliveries.map((delivery) => ({
    id: toText(delivery.id),
    notice_id: toText(delivery.noticeId),
    destination: toWholeText(delivery.destination),
    attempts: delivery.attempts,
    ...progressColumns(delivery),
  }));
  return insertRows(queries, "deliveries", rows, { skipBy: ["id"] });
}

/** Sets the `has_` columns of notices from their deliveries' statuses. The ids have been through `toText`. */
export async function flagNotices(queries: Queries, storedIds: readonly string[]): Promise<void> {
  const has = (status: Delivery["status"], otherwise: RawBuilder<number> = sql.lit(0)): RawBuilder<number> =>
    sql`case when exists (select 1 from deliveries where notice_id = notices.id and status = ${status}) then 1 else ${otherwise} end`;
  for (const batch of batches(storedIds)) {
    const flags = {
      has_pending: has("pending"),
      has_sent: has("sent"),
      has_dead: has("dead"),
      has_suppressed: has("suppressed", sql.ref("withheld")),
    };
    await queries.updateTable("notices").set(flags).where("id", "in", batch).execute();
  }
}

/** Gives each notice's deliveries, by the notice's id. */
export async function deliveriesOf(queries: Queries, notices: NoticeRecord[]): Promise<Map<string, Delivery[]>> {
  const byNotice = new Map(notices.map(({ id }): [string, Delivery[]] => [id, []]));
  for (const ids of batches([...byNotice.keys()].map(toText))) {
    const rows = await queries
      .selectFrom("deliveries")
      .selectAll()
      .where("notice_id", "in", ids)
      .orderBy("seq")
      .execute();
    for (const delivery of rows.map(toDelivery)) byNotice.get(delivery.noticeId)?.push(delivery);
  }
  return byNotice;
}

export async function claimDeliveries(
  database: Database,
  queries: Queries,
  { now, leaseUntil, perDestination, except }: Parameters<Store["claimDeliveries"]>[0],
): ReturnType<Store["claimDeliveries"]> {
  const oldestDue = queries
    .selectFrom("deliveries")
    .selectAll("deliveries")
    .select(sql<string>`(select body from notices where notices.id = deliveries.notice_id)`.as("body"))
    .where("status", "=", "pending")
    .where(sql<SqlBool>`exists (select 1 from notices where notices.id = deliveries.notice_id)`)
    .where("due_at", "<=", now)
    .orderBy("deliveries.seq")
    .limit(checkedLimit(perDestination))
    .modifyEnd(database.rowLocks.skipLocked);
  const taken = [];
  for (const destination of await dueDestinations(queries, now)) {
    if (except.includes(fromText(destination))) continue;
    taken.push(await oldestDue.where("destination", "=", destination).execute());
  }
  const rows = taken.flat().sort((a, b) => a.seq - b.seq);
  const lease = { due_at: leaseUntil, updated_at: now };
  for (const batch of batches(rows.map(({ seq }) => seq))) {
    const change = { ...lease, attempts: sql<number>`attempts + 1` };
    await queries.updateTable("deliveries").set(change).where("seq", "in", batch).execute();
  }
  return rows.map((row) => ({
    delivery: toDelivery({ ...row, ...lease, attempts: row.attempts + 1 }),
    notice: fromBody(row.body),
  }));
}

type Progress = Parameters<Store["updateDelivery"]>[1];

export async function updateDelivery(
  database: Database,
  queries: Queries,
  id: string,
  change: Progress,
): Promise<void> {
  let update = queries.updateTable("deliveries").set(progressColumns(change)).where("id", "=", toText(id));
  if (change.attempts !== undefined) update = update.where("attempts", "=", change.attempts);
  const row = await update.returning("notice_id").executeTakeFirst();
  if (row) await flagUnderLock(database, queries, row.notice_id);
}

export async function reviveDelivery(database: Database, queries: Queries, id: string, now: number): Promise<boolean> {
  const fresh = { status: "pending", reason: null, attempts: 0, due_at: now, updated_at: now } as const;
  const update = queries.updateTable("deliveries").set(fresh).where("id", "=", toText(id)).where("status", "=", "dead");
  const row = await update.returning("notice_id").executeTakeFirst();
  if (row) await flagUnderLock(database, queries, row.notice_id);
  return row !== undefined;
}

/** The notice is locked, so that when two of its deliveries end at once, the later transaction sees both. */
async function flagUnderLock(database: Database, queries: Queries, storedId: string): Promise<void> {
  await database.lock(queries, `notice ${storedId}`);
  await flagNotices(queries, [storedId]);
}

export async function countDeliveries(queries: Queries): ReturnType<Store["countDeliveries"]> {
  const counts = { pending: 0, dead: 0 };
  const rows = await queries
    .selectFrom("deliveries")
    .select(["status", queries.fn.countAll().as("count")])
    .where("status", "in", ["pending", "dead"])
    .groupBy("status")
    .execute();
  for (const { status, count } of rows) counts[status as keyof typeof counts] = Number(count);
  return counts;
}

/**
 * Steps through the index from one destination to the next, where `distinct` would read the whole backlog.
 * It is one statement, since every agent may have a destination that is down, and ingest waits for SQLite meanwhile.
 */
async function dueDestinations(queries: Queries, now: number): Promise<string[]> {
  const first = sql`select min(destination) from deliveries where status = 'pending'`;
  const { rows } = await sql<{ name: string }>`
    with recursive waiting (name) as (
      select (${first}) union all select (${first} and destination > name) from waiting where name is not null
    )
    select name from waiting
    where (select seq from deliveries where status = 'pending' and destination = name and due_at <= ${now} limit 1) is not null
  `.execute(queries);
  return rows.map(({ name }) => name);
}

type Row = Selectable<Tables["deliveries"]>;

function progressColumns(change: Progress): Pick<Row, "status" | "reason" | "due_at" | "updated_at"> {
  const { status, reason, dueAt, updatedAt } = change;
  return { status, reason: reason === undefined ? null : toWholeText(reason), due_at: dueAt, updated_at: updatedAt };
}

function toDelivery(row: Row): Delivery {
  return {
    id: fromText(row.id),
    noticeId: fromText(row.notice_id),
    destination: fromText(row.destination),
    status: row.status,
    ...(row.reason !== null && { reason: fromText(row.reason) }),
    attempts: row.attempts,
    dueAt: row.due_at,
    updatedAt: row.updated_at,
  };
}
