import type { NoticeData } from "../../core/engine/notice.js";
import type { Finding } from "../../core/events/finding.js";
import { ALERT_EVENTS } from "../../guard/notify/filters.js";
import type { Delivery, NoticeRecord } from "../../guard/notify/records.js";
import type { NoticeFilter, Store } from "../store/store.js";

type Listed = Awaited<ReturnType<Store["listNotices"]>>["items"][number];

const PROCESS_TROUBLE = ["process.suspended", "process.stopped", "process.failed"];
/** For each event that can be good news, the worse news about the same thing. */
const WORSE_NEWS = new Map([
  ["health.recovered", ["health.anomaly", "health.escalated"]],
  ["health.healthy", ALERT_EVENTS],
  ["health.degraded", ["health.critical"]],
  ["process.resumed", PROCESS_TROUBLE],
  ["process.started", PROCESS_TROUBLE],
  ["process.restarted", PROCESS_TROUBLE],
]);
const MAX_LOOKED_AT = 200;

/**
 * Retries can reorder an agent's messages, and a receiver believes the last one. So good news waits for the bad news
 * before it, and is outdated once later bad news has arrived. Bad news never waits.
 */
export async function findConflict(
  store: Store,
  notice: NoticeRecord,
  destination: string,
): Promise<{ kind: "waits" | "outdated"; type: string; delivery: Delivery } | undefined> {
  const types = WORSE_NEWS.get(notice.type);
  if (types === undefined) return undefined;
  const seq = await seqOf(store, notice);
  const find = async (filter: NoticeFilter, isMeant: (other: Listed) => boolean): ReturnType<typeof findConflict> => {
    for (const other of (await list(store, notice, { types, ...filter })).filter(isMeant)) {
      const delivery = deliveryTo(other, destination);
      if (delivery === undefined || delivery.status !== filter.status) continue;
      return { kind: delivery.status === "sent" ? "outdated" : "waits", type: other.type, delivery };
    }
    return undefined;
  };
  return (
    (await find({ status: "sent" }, (other) => other.seq > seq)) ??
    (await find({ status: "pending" }, (other) => other.seq < seq))
  );
}

/** The notices whose alerts this one ends. Another replica may have sent them, or this one before a restart. */
export async function noticesEndedBy(store: Store, notice: NoticeRecord, destination: string): Promise<NoticeRecord[]> {
  if (notice.type === "health.anomaly") return [];
  const isRecovery = notice.type === "health.recovered";
  const types = isRecovery ? ["health.anomaly", notice.type] : [...ALERT_EVENTS, "health.healthy"];
  const seq = await seqOf(store, notice);
  const earlier = (await list(store, notice, { types, until: notice.createdAt + 1 })).filter((each) => each.seq < seq);
  const wasSent = (other: Listed): boolean => (deliveryTo(other, destination)?.attempts ?? 0) > 0;
  if (!isRecovery) return earlier.slice(0, 1).filter(wasSent);
  const closed = (notice.data as unknown as NoticeData["health.recovered"]).types;
  const lastRecovery = earlier.find(({ type }) => type === notice.type)?.seq ?? -1;
  return earlier.filter(
    (other) => other.seq > lastRecovery && wasSent(other) && closed.includes((other.data as unknown as Finding).type),
  );
}

/** Notices of one batch share their time, so only the store's order tells which came first. */
async function seqOf(store: Store, notice: NoticeRecord): Promise<number> {
  const { id, type, createdAt } = notice;
  const twins = await list(store, notice, { types: [type], since: createdAt, until: createdAt + 1 });
  return twins.find((twin) => twin.id === id)?.seq ?? (twins.at(-1)?.seq ?? 0) - 1;
}

async function list(store: Store, { agent }: NoticeRecord, filter: NoticeFilter): Promise<Listed[]> {
  return (await store.listNotices({ ...filter, agent, limit: MAX_LOOKED_AT })).items;
}

function deliveryTo({ deliveries }: Listed, destination: string): Delivery | undefined {
  return deliveries.find((delivery) => delivery.destination === destination);
}
