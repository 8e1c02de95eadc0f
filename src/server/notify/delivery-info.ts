import { formatTime } from "../../core/events/time.js";
import type { DeliveryInfo } from "../../guard/client/api.js";
import type { ListedDelivery } from "../store/store.js";

/** A delivery as the API shows it. */
export function deliveryInfo(delivery: ListedDelivery): DeliveryInfo {
  const { id, destination, status, attempts, dueAt, restsUntil, isSending, updatedAt } = delivery;
  const reason = delivery.reason ?? (restsUntil === undefined ? undefined : "it waits while the destination rests");
  // During a try, the due time is only the end of the lease.
  const nextTryAt = status === "pending" && !isSending ? formatTime(restsUntil ?? dueAt) : undefined;
  return { id, destination, status, reason, attempts, nextTryAt, updatedAt: formatTime(updatedAt) };
}
