import type { Delivery, NoticeRecord } from "./records.js";

/** A delivery, with the notice that it carries. */
export interface QueuedDelivery {
  delivery: Delivery;
  notice: NoticeRecord;
}

export interface DeliveryChange extends Pick<Delivery, "status" | "reason" | "dueAt"> {
  /** Set when the delivery was held back without a try, so that its claim does not count as an attempt. */
  isUntried?: boolean;
}

/** A time in which a destination is left alone. */
export interface Rest {
  destination: string;
  /** With an address from `addressOf`, the rest is a ban on that URL alone, since agents may give one name to several. */
  address?: string;
  until: number;
}

export interface RelatedFilter {
  /** Whether their notices were queued before or after the given one. */
  side: "earlier" | "later";
  types: string[];
  status?: Delivery["status"];
}

/** Where deliveries wait for the `DeliveryLoop`. An implementation must pass `test/delivery-contract.ts`. */
export interface DeliveryQueue {
  /**
   * Takes the oldest due delivery of each destination that neither rests nor is named in `except`, and counts an
   * attempt for it. A delivery that has been taken is not due again until `update` says so or its lease runs out.
   */
  claim(now: number, except: readonly string[]): Promise<QueuedDelivery[]>;
  /** Records what became of a claimed delivery. */
  update(delivery: Delivery, change: DeliveryChange, now: number): Promise<void>;
  /** The recent deliveries about the same agent to the same destination, newest first. */
  related(queued: QueuedDelivery, filter: RelatedFilter): Promise<QueuedDelivery[]>;
  /** Replaces any earlier rest of the same destination and address, so a time that has come ends that one. */
  rest(rest: Rest): Promise<void>;
  isBanned(destination: string, address: string, now: number): Promise<boolean>;
  /** Makes the destination's pending deliveries due now, apart from any whose try is under way. */
  hasten(destination: string, which: "all" | "untried", now: number): Promise<void>;
}
