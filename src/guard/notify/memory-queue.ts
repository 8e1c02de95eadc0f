import type { DeliveryChange, DeliveryQueue, QueuedDelivery, RelatedFilter } from "./delivery-queue.js";
import type { Delivery } from "./records.js";

/** How many finished deliveries are kept for `related`. */
const MAX_FINISHED = 100;

/** The library's queue. Whoever adds to it must also bound it, with `waiting` and `remove`. */
export class MemoryQueue implements DeliveryQueue {
  /** Oldest first. */
  private entries: QueuedDelivery[] = [];

  get hasPending(): boolean {
    return this.entries.some(isPending);
  }

  add(queued: QueuedDelivery): void {
    this.entries.push(queued);
  }

  /** The destination's deliveries that have not been tried yet, oldest first. */
  waiting(destination: string): QueuedDelivery[] {
    return this.entries.filter(({ delivery }) => delivery.destination === destination && delivery.attempts === 0);
  }

  remove(unwanted: readonly QueuedDelivery[]): void {
    this.entries = this.entries.filter((entry) => !unwanted.includes(entry));
  }

  async claim(now: number, except: readonly string[]): Promise<QueuedDelivery[]> {
    const passedOver = new Set(except);
    const claimed: QueuedDelivery[] = [];
    for (const entry of this.entries.filter(isPending)) {
      const { destination, dueAt, attempts } = entry.delivery;
      if (dueAt > now || passedOver.has(destination)) continue;
      passedOver.add(destination);
      // The lease never runs out, because the queue does not outlive the loop that holds it.
      entry.delivery = { ...entry.delivery, attempts: attempts + 1, dueAt: Number.POSITIVE_INFINITY, updatedAt: now };
      claimed.push({ ...entry });
    }
    return claimed;
  }

  async update(delivery: Delivery, change: DeliveryChange, now: number): Promise<void> {
    const entry = this.entries[this.indexOf(delivery)];
    if (entry) entry.delivery = { ...delivery, ...change, reason: change.reason, updatedAt: now };
    this.remove(this.entries.filter((each) => !isPending(each)).slice(0, -MAX_FINISHED));
  }

  async related(queued: QueuedDelivery, { side, types, status }: RelatedFilter): Promise<QueuedDelivery[]> {
    const index = this.indexOf(queued.delivery);
    return (side === "earlier" ? this.entries.slice(0, index) : this.entries.slice(index + 1))
      .filter(({ notice }) => notice.agent === queued.notice.agent && types.includes(notice.type))
      .filter(({ delivery }) => delivery.destination === queued.delivery.destination)
      .filter(({ delivery }) => status === undefined || delivery.status === status)
      .reverse();
  }

  private indexOf({ id }: Delivery): number {
    return this.entries.findIndex(({ delivery }) => delivery.id === id);
  }
}

function isPending({ delivery }: QueuedDelivery): boolean {
  return delivery.status === "pending";
}
