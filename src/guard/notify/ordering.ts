import type { Incident } from "../../core/engine/incidents/incident.js";
import type { NoticeData } from "../../core/engine/notice.js";
import type { Finding } from "../../core/events/finding.js";
import type { DeliveryChange, DeliveryQueue, QueuedDelivery } from "./delivery-queue.js";
import { ALERT_EVENTS } from "./filters.js";
import type { NoticeRecord } from "./records.js";

const PROCESS_TROUBLE = ["process.suspended", "process.stopped", "process.failed"];
/** For each event that can be good news, the worse news about the same thing. */
export const WORSE_NEWS = new Map([
  ["health.recovered", ["health.anomaly", "health.escalated"]],
  ["incident.resolved", ["health.anomaly", "health.escalated"]],
  ["health.healthy", ALERT_EVENTS],
  ["health.degraded", ["health.critical"]],
  ["process.resumed", PROCESS_TROUBLE],
  ["process.started", PROCESS_TROUBLE],
  ["process.restarted", PROCESS_TROUBLE],
]);
/** Good news is tried this long after the bad news that it waits for. */
const FOLLOW_MS = 1000;

/**
 * Retries can reorder an agent's messages, and a receiver believes the last one. So good news waits for the bad news
 * before it, and is dropped once later bad news has arrived. Gives undefined if the delivery may go out now.
 */
export async function holdBack(
  queue: DeliveryQueue,
  queued: QueuedDelivery,
  now: number,
): Promise<DeliveryChange | undefined> {
  const types = WORSE_NEWS.get(queued.notice.type);
  if (types === undefined) return undefined;
  const later = sameMatter(queued, await queue.related(queued, { side: "later", types, status: "sent" }))[0];
  if (later) return { status: "suppressed", reason: `a later ${later.notice.type} arrived first`, dueAt: now };
  const earlier = sameMatter(queued, await queue.related(queued, { side: "earlier", types, status: "pending" }))[0];
  if (earlier === undefined) return undefined;
  const dueAt = Math.max(earlier.delivery.dueAt, now) + FOLLOW_MS;
  return { status: "pending", reason: `it waits for the ${earlier.notice.type} before it`, dueAt };
}

/**
 * The notices whose alerts in Alertmanager this one ends. They are looked up in the queue, because another replica
 * may have sent them, or this one before a restart.
 */
export async function noticesEndedBy(queue: DeliveryQueue, queued: QueuedDelivery): Promise<NoticeRecord[]> {
  const { type, data } = queued.notice;
  if (type === "health.anomaly") return [];
  if (type === "incident.resolved") {
    return triedNotices(
      sameMatter(queued, await queue.related(queued, { side: "earlier", types: ["health.anomaly"] })),
    );
  }
  if (type !== "health.recovered") {
    const statuses = await queue.related(queued, { side: "earlier", types: [...ALERT_EVENTS, "health.healthy"] });
    return triedNotices(statuses.slice(0, 1));
  }
  const earlier = await queue.related(queued, { side: "earlier", types: ["health.anomaly", type] });
  const lastRecovery = earlier.findIndex(({ notice }) => notice.type === type);
  const anomalies = triedNotices(lastRecovery === -1 ? earlier : earlier.slice(0, lastRecovery));
  const closed = (data as unknown as NoticeData["health.recovered"]).types;
  return anomalies.filter((anomaly) => closed.includes((anomaly.data as unknown as Finding).type));
}

/** The end of one incident has nothing to do with the anomalies of another. */
export function sameMatter({ notice }: QueuedDelivery, others: QueuedDelivery[]): QueuedDelivery[] {
  if (notice.type !== "incident.resolved") return others;
  const { id } = notice.data as unknown as Incident;
  return others.filter((other) => (other.notice.data as unknown as Finding).incident === id);
}

/** A try that failed may still have arrived. */
function triedNotices(deliveries: QueuedDelivery[]): NoticeRecord[] {
  return deliveries.filter(({ delivery }) => delivery.attempts > 0).map(({ notice }) => notice);
}
