import { type Insertable, type SqlBool, sql } from "kysely";
import type { Delivery, NoticeRecord } from "../../../guard/notify/records.js";
import type { Database } from "../database.js";
import type { Sequenced } from "../records.js";
import type { NoticeFilter, PageQuery, Store } from "../store.js";
import type { Queries, Tables } from "../tables.js";
import { fromSequenced, toText } from "./columns.js";
import { addDeliveries, deliveriesOf, flagNotices, hasDelivery } from "./delivery-rows.js";
import { insertRows } from "./insert-rows.js";
import { firstRows, readPage } from "./selection.js";

/** A hundred clients of the stream may each hold a page. */
const FOLLOWER_PAGE_BYTES = 2 ** 17;

/**
 * Collects the notices of one transaction. They are numbered under a lock that lasts until the commit, so that their
 * numbers are in the order of commits. Writing them last keeps that lock short, and rules out a deadlock on it.
 */
export class NewNotices {
  private rows: Insertable<Tables["notices"]>[] = [];
  private deliveries: Delivery[] = [];
  private isWritten = false;

  constructor(
    private readonly database: Database,
    private readonly queries: Queries,
  ) {}

  async add(notices: readonly NoticeRecord[], deliveries: readonly Delivery[]): Promise<void> {
    for (const notice of notices) {
      const withheld = notice.suppressed === undefined ? 0 : 1;
      this.rows.push({
        id: toText(notice.id),
        agent: toText(notice.agent),
        type: toText(notice.type),
        created_at: notice.createdAt,
        withheld,
        // `flagNotices` corrects these for a notice that has deliveries.
        has_pending: 0,
        has_sent: 0,
        has_dead: 0,
        has_suppressed: withheld,
        body: JSON.stringify(notice),
      });
    }
    for (const delivery of deliveries) this.deliveries.push(delivery);
    // After the transaction has ended, this throws, so that late notices are not lost in silence.
    if (this.isWritten) await this.write();
  }

  forget(agent: string): void {
    const stored = toText(agent);
    const ids = new Set(this.rows.filter((row) => row.agent === stored).map(({ id }) => id));
    this.rows = this.rows.filter(({ id }) => !ids.has(id));
    this.deliveries = this.deliveries.filter(({ noticeId }) => !ids.has(toText(noticeId)));
  }

  async write(): Promise<void> {
    const { queries } = this;
    const [rows, deliveries] = [this.rows.splice(0), this.deliveries.splice(0)];
    this.isWritten = true;
    await addDeliveries(queries, deliveries);
    if (rows.length > 0) await this.database.lock(queries, "notices");
    await insertRows(queries, "notices", rows, { skipBy: ["id"] });
    await flagNotices(queries, [...new Set(deliveries.map(({ noticeId }) => toText(noticeId)))]);
  }
}

export async function listNotices(queries: Queries, query: NoticeFilter & PageQuery): ReturnType<Store["listNotices"]> {
  const { agent, types, status, destination, beforeSeq } = query;
  const also = status === undefined ? [] : [sql<SqlBool>`${sql.ref(`has_${status}`)} = 1`];
  if (destination !== undefined) also.push(hasDelivery(destination, status));
  if (beforeSeq !== undefined) also.push(sql`seq < ${beforeSeq}`);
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
  const { rows } = await firstRows(
    queries,
    { table: "notices", equal: {}, also: [sql<SqlBool>`seq > ${seq}`] },
    { by: ["seq"], direction: "asc", limit, maxBytes: FOLLOWER_PAGE_BYTES },
  );
  return rows.map((row) => fromSequenced<NoticeRecord>(row));
}
