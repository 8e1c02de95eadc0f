import type {
  DeliveryChange,
  DeliveryQueue,
  QueuedDelivery,
  RelatedFilter,
  Rest,
} from "../../guard/notify/delivery-queue.js";
import type { Delivery, NoticeRecord } from "../../guard/notify/records.js";
import { takeFromPages } from "../store/bounded-reads.js";
import type { NoticeFilter, Store } from "../store/store.js";

/** One replica at a time delivers, so that a destination's order and rate are those of one server. */
export interface Duty {
  isMine(): boolean;
  /** If the replica dies, this is how long the tries that it had under way wait for another replica. */
  leaseMs: number;
}

/** How many deliveries `related` gives at most. */
const MAX_NOTICES = 200;

/** The server's queue. Ingest adds to it, in the transaction that stores the events. */
export class StoreQueue implements DeliveryQueue {
  constructor(
    private readonly store: Store,
    private readonly duty: () => Duty,
  ) {}

  async claim(now: number, except: readonly string[]): Promise<QueuedDelivery[]> {
    const duty = this.duty();
    if (!duty.isMine()) return [];
    return this.store.claimDeliveries({ now, leaseUntil: now + duty.leaseMs, perDestination: 1, except });
  }

  update({ id, attempts }: Delivery, change: DeliveryChange, now: number): Promise<void> {
    return this.store.updateDelivery(id, { ...change, attempts, updatedAt: now });
  }

  async related(queued: QueuedDelivery, { side, types, status }: RelatedFilter): Promise<QueuedDelivery[]> {
    const seq = await this.seqOf(queued.notice);
    const { destination } = queued.delivery;
    const filter = { agent: queued.notice.agent, types, status, destination };
    const beforeSeq = side === "earlier" ? seq : undefined;
    const { items } = await this.notices({ ...filter, beforeSeq });
    return items
      .filter((notice) => side === "earlier" || notice.seq > seq)
      .flatMap(({ deliveries, ...notice }) => deliveries.map((delivery) => ({ delivery, notice })))
      .filter(({ delivery }) => delivery.destination === destination);
  }

  rest(rest: Rest): Promise<void> {
    return this.store.saveRest(rest);
  }

  isBanned(destination: string, address: string, now: number): Promise<boolean> {
    return this.store.isBanned(destination, address, now);
  }

  hasten(destination: string, which: "all" | "untried", now: number): Promise<void> {
    return this.store.hastenDeliveries(destination, which, now);
  }

  private notices(filter: NoticeFilter): ReturnType<Store["listNotices"]> {
    return takeFromPages(MAX_NOTICES, Infinity, (page) => this.store.listNotices({ ...filter, ...page }));
  }

  /** Notices of one batch share their time, so only the store's sequence number tells which came first. */
  private async seqOf({ id, agent, type, createdAt }: NoticeRecord): Promise<number> {
    const sameTime = { since: createdAt, until: createdAt + 1 };
    const { items } = await this.notices({ agent, types: [type], ...sameTime });
    // A notice that is not among them is older than all that are.
    return items.find((notice) => notice.id === id)?.seq ?? (items.at(-1)?.seq ?? 0) - 1;
  }
}
