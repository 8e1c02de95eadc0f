import { sql } from "kysely";
import type { Database } from "../database.js";
import type { Queries } from "../tables.js";
import { batches, toText } from "./columns.js";

// A lease passes to another holder only when its row is deleted. `holdsLease` locks the row against deletion, which
// makes a successor wait for the transaction but still lets the holder renew.

export async function takeLeases(
  { autocommit, now, rowLocks }: Database,
  holder: string,
  names: readonly string[],
  ms: number,
): Promise<Set<string>> {
  if (!(ms > 0 && Number.isFinite(ms))) {
    throw new RangeError(`A lease must last more than 0 ms, and not for ever, but ${ms} was given.`);
  }
  const over = autocommit
    .selectFrom("leases")
    .select("name")
    .where("ends_at", "<=", now)
    .modifyEnd(rowLocks.skipLocked);
  await autocommit.deleteFrom("leases").where("name", "in", over).execute();
  const taken = new Set<string>();
  const lease = { holder: toText(holder), ends_at: sql<number>`${now} + ${ms}` };
  // Sorted, so that two replicas cannot deadlock.
  for (const batch of batches([...new Set(names)].sort())) {
    const rows = await autocommit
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

export async function releaseLeases({ autocommit }: Database, holder: string, names: readonly string[]): Promise<void> {
  const end = autocommit.updateTable("leases").set({ ends_at: 0 }).where("holder", "=", toText(holder));
  // An update of several rows would lock them in any order, and could deadlock with `takeLeases`.
  for (const name of names) await end.where("name", "=", toText(name)).execute();
}

export async function holdsLease(database: Database, queries: Queries, holder: string, name: string): Promise<boolean> {
  const row = await queries
    .selectFrom("leases")
    .select("name")
    .where("name", "=", toText(name))
    .where("holder", "=", toText(holder))
    .where("ends_at", ">", database.now)
    .modifyEnd(database.rowLocks.noDelete)
    .executeTakeFirst();
  return row !== undefined;
}
