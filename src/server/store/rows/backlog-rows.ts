import type { Database, Work } from "../database.js";
import type { Store } from "../store.js";
import type { Queries } from "../tables.js";
import { toWholeText } from "./columns.js";
import { flagUnderLock, progressColumns } from "./delivery-rows.js";

// These change many deliveries at once. They pass over locked rows, so that they cannot deadlock with a try's outcome.

/** A transaction gives up this many deliveries, so that ingest never waits long. */
const STEP_ROWS = 200;

export async function hastenDeliveries(
  { rowLocks }: Database,
  queries: Queries,
  destination: string,
  which: "all" | "untried",
  now: number,
): Promise<void> {
  let waiting = queries
    .selectFrom("deliveries")
    .select("seq")
    .where("status", "=", "pending")
    .where("destination", "=", toWholeText(destination))
    .where("due_at", ">", now)
    .where("is_sending", "=", 0);
  if (which === "untried") waiting = waiting.where("attempts", "=", 0);
  const update = queries.updateTable("deliveries").set({ due_at: now });
  await update.where("seq", "in", waiting.modifyEnd(rowLocks.skipLocked)).execute();
}

/** `write` runs one step in a transaction. */
export async function trimDeliveries(
  database: Database,
  write: (work: Work<number>) => Promise<number>,
  { keep, reason, now }: Parameters<Store["trimDeliveries"]>[0],
): Promise<number> {
  const dead = progressColumns({ status: "dead", reason, dueAt: now, updatedAt: now });
  const giveUp = async (queries: Queries, destination: string, lastSeq: number): Promise<number> => {
    const oldest = queries
      .selectFrom("deliveries")
      .select("seq")
      .where("status", "=", "pending")
      .where("destination", "=", destination)
      .where("seq", "<=", lastSeq)
      .limit(STEP_ROWS)
      .modifyEnd(database.rowLocks.skipLocked);
    const rows = await queries
      .updateTable("deliveries")
      .set(dead)
      .where("seq", "in", oldest)
      .returning("notice_id")
      .execute();
    if (rows.length > 0)
      await flagUnderLock(
        database,
        queries,
        rows.map((row) => row.notice_id),
      );
    return rows.length;
  };
  const pending = database.reader.selectFrom("deliveries").where("status", "=", "pending");
  const overfull = pending
    .select("destination")
    .groupBy("destination")
    .having(({ fn }) => fn.countAll(), ">", keep);
  let total = 0;
  for (const { destination } of await overfull.execute()) {
    const newestFirst = pending.select("seq").where("destination", "=", destination).orderBy("seq", "desc");
    const last = await newestFirst.limit(1).offset(keep).executeTakeFirst();
    for (let count = STEP_ROWS; last !== undefined && count >= STEP_ROWS; total += count) {
      count = await write((queries) => giveUp(queries, destination, last.seq));
    }
  }
  return total;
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
