import { sql } from "kysely";
import type { Database } from "../database.js";
import type { Queries } from "../tables.js";
import { batches, toText } from "./columns.js";

// A lease changes hands only by the deletion of its row. So a transaction that keeps the row from being deleted holds
// off a successor, and does not hold up the holder's own renewals.

export async function takeLeases(
  { direct, now, rowLocks }: Database,
  holder: string,
  names: readonly string[],
  ms: number,
): Promise<Set<string>> {
  if (!(ms > 0 && Number.isFinite(ms))) {
    throw new RangeError(`A lease must last more than 0 ms, and not for ever, but ${ms} was given.`);
  }
  const over = direct.selectFrom("leases").select("name").where("ends_at", "<=", now).modifyEnd(rowLocks.skipping);
  await direct.deleteFrom("leases").where("name", "in", over).execute();
  const taken = new Set<string>();
  const lease = { holder: toText(holder), ends_at: sql<number>`${now} + ${ms}` };
  // Always in the same order, so that two takers cannot wait for each other.
  for (const batch of batches([...new Set(names)].sort())) {
    const rows = await direct
      .insertInto("leases")
      .values(batch.map((name) => ({ name: toText(name), ...lease })))
      .onConflict((conflict) =>
        conflict.column("name").doUpdateSet({ ends_at: lease.ends_at }).where("leases.holder", "=", lease.holder),
      )
      .returning("name")
      .execute();
    for (const { name } of rows) taken.add(name);
  }
  return new Set(names.filter((name) => taken.has(toText(name))));
}

export async function releaseLeases({ direct }: Database, holder: string, names: readonly string[]): Promise<void> {
  const end = direct.updateTable("leases").set({ ends_at: 0 }).where("holder", "=", toText(holder));
  // One at a time, since an update of several would lock them in any order.
  for (const name of names) await end.where("name", "=", toText(name)).execute();
}

export async function holdsLease(database: Database, queries: Queries, holder: string, name: string): Promise<boolean> {
  const row = await queries
    .selectFrom("leases")
    .select("name")
    .where("name", "=", toText(name))
    .where("holder", "=", toText(holder))
    .where("ends_at", ">", database.now)
    .modifyEnd(database.rowLocks.keeping)
    .executeTakeFirst();
  return row !== undefined;
}
