import type { Outage } from "../records.js";
import type { Queries } from "../tables.js";

const KEY = "clock";

export async function beat(queries: Queries, now: number, longestGapMs: number): Promise<Outage | undefined> {
  const row = await queries.selectFrom("marks").select("body").where("name", "=", KEY).executeTakeFirst();
  const last: { at: number; outage?: Outage } | undefined = row && JSON.parse(row.body);
  const before = last?.outage;
  const earlierMs = before && (before.earlierMs ?? 0) + before.to - before.from;
  const outage = last && now - last.at > longestGapMs ? { from: last.at, to: now, earlierMs } : before;
  const body = JSON.stringify({ at: Math.max(now, last?.at ?? 0), outage });
  await queries
    .insertInto("marks")
    .values({ name: KEY, body })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ body }))
    .execute();
  return outage;
}

/** An update that changes nothing, to find out whether the store can be written. */
export async function touchClock(queries: Queries): Promise<void> {
  await queries.updateTable("marks").set({ name: KEY }).where("name", "=", KEY).execute();
}
