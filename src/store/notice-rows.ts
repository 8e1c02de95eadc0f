import { type SqlBool, sql } from "kysely";
import { fromSequenced, toText } from "./columns.js";
import { addDeliveries, deliveriesOf, flagNotices } from "./delivery-rows.js";
import { insertRows } from "./insert-rows.js";
import type { Delivery, NoticeRecord, Sequenced } from "./records.js";
import { firstRows, readPage } from "./selection.js";
import type { NoticeFilter, PageQuery, Store } from "./store.js";
import type { Queries } from "./tables.js";

export async function addNotices(
  queries: Queries,
  notices: readonly NoticeRecord[],
  deliveries: readonly Delivery[],
): Promise<void> {
  const rows = notices.map((notice) => ({
    id: toText(notice.id),
    agent: toText(notice.agent),
    type: toText(notice.type),
    created_at: notice.createdAt,
    withheld: notice.suppressed === undefined ? (0 as const) : (1 as const),
    body: JSON.stringify(notice),
  }));
  await insertRows(queries, "notices", rows, { skipBy: ["id"] });
  await addDeliveries(queries, deliveries);
  const ids = new Set([...notices.map(({ id }) => id), ...deliveries.map(({ noticeId }) => noticeId)]);
  await flagNotices(queries, [...ids].map(toText));
}

export async function listNotices(queries: Queries, query: NoticeFilter & PageQuery): ReturnType<Store["listNotices"]> {
  const { agent, types, status } = query;
  const also = status === undefined ? [] : [sql<SqlBool>`${sql.ref(`has_${status}`)} = 1`];
  const page = await readPage(
    queries,
    { table: "notices", equal: { agent }, anyOf: { type: types }, also, time: "created_at", range: query },
    query,
  );
  const notices = page.items.map((row) => fromSequenced<NoticeRecord>(row));
  const deliveries = await deliveriesOf(queries, notices);
  return { ...page, items: notices.map((notice) => ({ ...notice, deliveries: deliveries.get(notice.id) ?? [] })) };
}

export async function noticesAfter(queries: Queries, seq: number, limit: number): Promise<Sequenced<NoticeRecord>[]> {
  const rows = await firstRows(
    queries,
    { table: "notices", equal: {}, also: [sql<SqlBool>`seq > ${seq}`] },
    { by: ["seq"], direction: "asc", limit },
  );
  return rows.map((row) => fromSequenced<NoticeRecord>(row));
}
