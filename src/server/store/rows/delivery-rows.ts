import { type RawBuilder, type Selectable, type SqlBool, sql } from "kysely";
import type { Delivery, NoticeRecord } from "../../../guard/notify/records.js";
import type { Database } from "../database.js";
import type { ListedDelivery, Store } from "../store.js";
import type { Queries, Tables } from "../tables.js";
import { batches, fromBody, fromText, toText, toWholeText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { EVERY_ADDRESS } from "./rest-rows.js";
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

/** A condition on a row of `notices`. */
export function hasDelivery(destination: string, status?: Delivery["status"]): RawBuilder<SqlBool> {
  const own = sql`select status from deliveries where notice_id = notices.id and destination = ${toWholeText(destination)}`;
  return status === undefined ? sql`exists (${own})` : sql`(${own} limit 1) = ${status}`;
}

/** Gives each notice's deliveries, by the notice's id. */
export async function deliveriesOf(queries: Queries, notices: NoticeRecord[]): Promise<Map<string, ListedDelivery[]>> {
  const byNotice = new Map(notices.map(({ id }): [string, ListedDelivery[]] => [id, []]));
  for (const ids of batches([...byNotice.keys()].map(toText))) {
    const rows = await listDeliveries(queries, "notice_id", ids);
    for (const delivery of rows) byNotice.get(delivery.noticeId)?.push(delivery);
  }
  return byNotice;
}

export async function getDelivery(queries: Queries, id: string): Promise<ListedDelivery | undefined> {
  return (await listDeliveries(queries, "id", [toText(id)]))[0];
}

async function listDeliveries(
  queries: Queries,
  by: "id" | "notice_id",
  ids: readonly string[],
): Promise<ListedDelivery[]> {
  const rows = await queries
    .selectFrom("deliveries")
    .selectAll()
    .select(restEnd("deliveries.destination").as("rest_end"))
    .where(by, "in", ids)
    .orderBy("seq")
    .execute();
  return rows.map((row) => {
    const delivery = toDelivery(row);
    if (row.is_sending === 1) return { ...delivery, isSending: true };
    return row.status === "pending" && row.rest_end > row.due_at ? { ...delivery, restsUntil: row.rest_end } : delivery;
  });
}

/** When the rest of the destination in that column ends, or 0 if it has had none. */
function restEnd(column: string): RawBuilder<number> {
  const own = sql`rests.destination = ${sql.ref(column)} and address = ${EVERY_ADDRESS}`;
  return sql`coalesce((select ends_at from rests where ${own}), 0)`;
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
  const lease = { is_sending: 1, due_at: leaseUntil, updated_at: now };
  for (const batch of batches(rows.map(({ seq }) => seq))) {
    const change = { ...lease, attempts: sql<number>`attempts + 1` };
    await queries.updateTable("deliveries").set(change).where("seq", "in", batch).execute();
  }
  return rows.map((row) => ({
    delivery: toDelivery({ ...row, ...lease, attempts: row.attempts + 1 }),
    notice: fromBody(row.body),
  }));
}

export async function claimDelivery(
  database: Database,
  queries: Queries,
  id: string,
  { now, leaseUntil }: Parameters<Store["claimDelivery"]>[1],
): ReturnType<Store["claimDelivery"]> {
  const row = await queries
    .updateTable("deliveries")
    .set({ status: "pending", is_sending: 1, due_at: leaseUntil, updated_at: now })
    .set({ attempts: sql`attempts + 1`, attempts_before_retry: sql`attempts` })
    .where("id", "=", toText(id))
    .where("status", "in", ["pending", "dead"])
    .returningAll()
    .executeTakeFirst();
  if (row === undefined) return undefined;
  await flagUnderLock(database, queries, [row.notice_id]);
  const notice = queries.selectFrom("notices").select("body").where("id", "=", row.notice_id);
  return { delivery: toDelivery(row), notice: fromBody((await notice.executeTakeFirstOrThrow()).body) };
}

type Progress = Parameters<Store["updateDelivery"]>[1];

export async function updateDelivery(
  database: Database,
  queries: Queries,
  id: string,
  change: Progress,
): Promise<void> {
  let update = queries.updateTable("deliveries").set(progressColumns(change)).where("id", "=", toText(id));
  if (change.isUntried) update = update.set({ attempts: sql`attempts - 1` });
  if (change.attempts !== undefined && change.status !== "sent") {
    update = update.where("attempts", "=", change.attempts).where("status", "=", "pending");
  }
  const row = await update.returning("notice_id").executeTakeFirst();
  if (row) await flagUnderLock(database, queries, [row.notice_id]);
}

/** The notices are locked, so that when two deliveries of one end at once, the later transaction sees both. */
export async function flagUnderLock(database: Database, queries: Queries, storedIds: string[]): Promise<void> {
  await database.lock(queries, ...storedIds.map((id) => `notice ${id}`).sort());
  await flagNotices(queries, storedIds);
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
    where ${restEnd("waiting.name")} <= ${now}
      and (select seq from deliveries where status = 'pending' and destination = name and due_at <= ${now} limit 1) is not null
  `.execute(queries);
  return rows.map(({ name }) => name);
}

type Row = Selectable<Tables["deliveries"]>;

type ProgressColumns = Pick<Row, "status" | "reason" | "is_sending" | "due_at" | "updated_at">;

export function progressColumns({ status, reason, dueAt, updatedAt }: Progress): ProgressColumns {
  const stored = reason === undefined ? null : toWholeText(reason);
  return { status, reason: stored, is_sending: 0, due_at: dueAt, updated_at: updatedAt };
}

function toDelivery(row: Row): Delivery {
  return {
    id: fromText(row.id),
    noticeId: fromText(row.notice_id),
    destination: fromText(row.destination),
    status: row.status,
    ...(row.reason !== null && { reason: fromText(row.reason) }),
    attempts: row.attempts,
    ...(row.attempts_before_retry > 0 && { attemptsBeforeRetry: row.attempts_before_retry }),
    dueAt: row.due_at,
    updatedAt: row.updated_at,
  };
}
