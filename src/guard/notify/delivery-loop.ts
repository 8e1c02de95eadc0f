import { type AttemptOptions, attempt, ban, reasonOf } from "./attempt.js";
import type { QueuedDelivery } from "./delivery-queue.js";

export interface DeliveryLoopOptions extends AttemptOptions {
  /** Called once when the queue begins to fail, and not again until it has worked. */
  onError(reason: string): void;
}

/**
 * Works off a queue's deliveries, at least once each. Each destination has one try under way at a time, and none waits
 * for another. The loop's owner calls `wake` after adding to the queue, and at intervals while retries are pending.
 */
export class DeliveryLoop {
  private readonly work = new Set<Promise<void>>();
  /** The destinations that have a try under way. */
  private readonly busy = new Set<string>();
  private isClaiming = false;
  private mustClaimAgain = false;
  private isFailing = false;

  constructor(private readonly options: DeliveryLoopOptions) {}

  /** Starts the deliveries that are due. */
  wake(): void {
    this.mustClaimAgain = true;
    if (!this.isClaiming) this.track(this.claim());
  }

  /** Resolves once nothing is under way. Deliveries that are not due yet may still be pending. */
  async idle(): Promise<void> {
    while (this.work.size > 0) await Promise.all(this.work);
  }

  /** Has `idle` wait for the job too, and reports its failure to `onError`. */
  track(job: Promise<void>): void {
    const tracked: Promise<void> = job
      .catch((error) => {
        if (!this.isFailing) this.options.onError(reasonOf(error));
        this.isFailing = true;
      })
      .finally(() => this.work.delete(tracked));
    this.work.add(tracked);
  }

  private async claim(): Promise<void> {
    this.isClaiming = true;
    try {
      while (this.mustClaimAgain) {
        this.mustClaimAgain = false;
        const claimed = await this.options.queue.claim(this.options.now(), [...this.busy]);
        for (const queued of claimed) this.track(this.deliver(queued));
        this.isFailing = false;
      }
    } finally {
      this.isClaiming = false;
    }
  }

  /** If the queue cannot be updated, the delivery's lease runs out and it is tried again. */
  private async deliver(queued: QueuedDelivery): Promise<void> {
    const { queue, policy, onChange, now } = this.options;
    const { destination } = queued.delivery;
    this.busy.add(destination);
    const { change, restMs, called, isGone } = await attempt(this.options, queued);
    const holdsOthers = policy.keepsOrder && change.status === "pending";
    const waitMs = Math.max(restMs, holdsOthers ? change.dueAt - now() : 0);
    try {
      onChange(queued, change);
      // The rest is stored first, so that the delivery never shows a next try that falls within it.
      if (waitMs > 0) await queue.rest({ destination, until: now() + waitMs });
      if (isGone && called) await ban(queue, called, now());
      await queue.update(queued.delivery, change, now());
    } finally {
      this.busy.delete(destination);
    }
    // The owner's next call of `wake` could come much later than the end of a short rest, such as Slack's.
    if (waitMs > 0) setTimeout(() => this.wake(), waitMs + 1).unref?.();
    else this.wake();
  }
}
