import type { Rest } from "../../../guard/notify/delivery-queue.js";
import type { Queries } from "../tables.js";
import { toWholeText } from "./columns.js";
import { insertRows } from "./insert-rows.js";

/** The `address` of a rest that holds for the whole destination. */
export const EVERY_ADDRESS = "";

export function saveRest(queries: Queries, { destination, address = EVERY_ADDRESS, until }: Rest): Promise<void> {
  const row = { destination: toWholeText(destination), address, ends_at: until };
  return insertRows(queries, "rests", [row], { replaceBy: ["destination", "address"] });
}

export async function isBanned(queries: Queries, destination: string, address: string, now: number): Promise<boolean> {
  const row = await queries
    .selectFrom("rests")
    .select("ends_at")
    .where("destination", "=", toWholeText(destination))
    .where("address", "=", address)
    .executeTakeFirst();
  return row !== undefined && row.ends_at > now;
}
