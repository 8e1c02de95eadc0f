import type { Sequenced, SilenceRow } from "../records.js";
import type { Queries } from "../tables.js";
import { fromSequenced, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";

export async function saveSilence(queries: Queries, row: SilenceRow): Promise<void> {
  const id = toText(row.silence.id);
  // An update would keep the row's old number.
  await queries.deleteFrom("silences").where("id", "=", id).execute();
  await insertRows(queries, "silences", [{ id, kept_until: row.keptUntil, body: JSON.stringify(row) }]);
}

export async function listSilences(queries: Queries, now: number): Promise<Sequenced<SilenceRow>[]> {
  const kept = queries.selectFrom("silences").select(["seq", "body"]).where("kept_until", ">", now);
  return (await kept.orderBy("seq").execute()).map((row) => fromSequenced(row));
}
