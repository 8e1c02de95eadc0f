import type { FalseAlarmLabel } from "../../../guard/client/incident-api.js";
import type { Page, PageQuery } from "../store.js";
import type { Queries } from "../tables.js";
import { fromBody, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { readPage } from "./selection.js";

export async function saveLabels(
  queries: Queries,
  name: string,
  labels: readonly FalseAlarmLabel[],
  markedAt: number,
  keep: number,
): Promise<void> {
  const agent = toText(name);
  const rows = labels.map((label) => ({
    agent,
    run: toText(label.run),
    incident: toText(label.incident),
    marked_at: markedAt,
    body: JSON.stringify(label),
  }));
  await insertRows(queries, "labels", rows, { replaceBy: ["agent", "run", "incident"] });
  const own = queries.selectFrom("labels").select("seq").where("agent", "=", agent);
  const latest = own.orderBy("marked_at", "desc").orderBy("seq", "desc").limit(keep);
  await queries.deleteFrom("labels").where("agent", "=", agent).where("seq", "not in", latest).execute();
}

export async function listLabels(
  queries: Queries,
  query: { agent?: string } & PageQuery,
): Promise<Page<FalseAlarmLabel>> {
  const { agent } = query;
  const page = await readPage(queries, { table: "labels", equal: { agent }, time: "marked_at", range: {} }, query);
  return { ...page, items: page.items.map(({ body }) => fromBody(body)) };
}
