import type { DeliveryChange, DeliveryQueue, QueuedDelivery, RelatedFilter, Rest } from "./delivery-queue.js";
import type { Delivery } from "./records.js";

/** How many finished deliveries are kept for `related`. */
const MAX_FINISHED = 100;

/** The library's queue. Whoever adds to it must also bound it, with `waiting` and `remove`. */
export class MemoryQueue implements DeliveryQueue {
  /** Oldest first. */
  private entries: QueuedDelivery[] = [];
  private rests: Rest[] = [];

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
    this.rests = this.rests.filter(({ until }) => until > now);
    const resting = this.rests.filter(({ address }) => address === undefined).map(({ destination }) => destination);
    const passedOver = new Set([...except, ...resting]);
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

  async update(delivery: Delivery, { status, reason, dueAt, isUntried }: DeliveryChange, now: number): Promise<void> {
    const entry = this.entries[this.indexOf(delivery)];
    const attempts = delivery.attempts - (isUntried ? 1 : 0);
    if (entry) entry.delivery = { ...delivery, status, reason, dueAt, attempts, updatedAt: now };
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

  async rest(rest: Rest): Promise<void> {
    const others = this.rests.filter((each) => each.destination !== rest.destination || each.address !== rest.address);
    this.rests = [...others, rest];
  }

  async isBanned(destination: string, address: string, now: number): Promise<boolean> {
    return this.rests.some((rest) => rest.destination === destination && rest.address === address && rest.until > now);
  }

  async hasten(destination: string, which: "all" | "untried", now: number): Promise<void> {
    for (const { delivery } of this.entries.filter(isPending)) {
      const isMeant = delivery.destination === destination && (which === "all" || delivery.attempts === 0);
      if (isMeant && Number.isFinite(delivery.dueAt)) delivery.dueAt = Math.min(delivery.dueAt, now);
    }
  }

  private indexOf({ id }: Delivery): number {
    return this.entries.findIndex(({ delivery }) => delivery.id === id);
  }
}

function isPending({ delivery }: QueuedDelivery): boolean {
  return delivery.status === "pending";
}
