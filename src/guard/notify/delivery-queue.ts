import type { Delivery, NoticeRecord } from "./records.js";

/** A delivery, with the notice that it carries. */
export interface QueuedDelivery {
  delivery: Delivery;
  notice: NoticeRecord;
}

export type DeliveryChange = Pick<Delivery, "status" | "reason" | "dueAt">;

export interface RelatedFilter {
  /** Whether their notices were queued before or after the given one. */
  side: "earlier" | "later";
  types: string[];
  status?: Delivery["status"];
}

/** Where deliveries wait for the `DeliveryLoop`. An implementation must pass `test/delivery-contract.ts`. */
export interface DeliveryQueue {
  /**
   * Takes the oldest due delivery of each destination that is not named in `except`, and counts an attempt for it.
   * A delivery that has been taken is not due again until `update` says so or its lease runs out.
   */
  claim(now: number, except: readonly string[]): Promise<QueuedDelivery[]>;
  /** Records what became of a claimed delivery. */
  update(delivery: Delivery, change: DeliveryChange, now: number): Promise<void>;
  /** The recent deliveries about the same agent to the same destination, newest first. */
  related(queued: QueuedDelivery, filter: RelatedFilter): Promise<QueuedDelivery[]>;
}
