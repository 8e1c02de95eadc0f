import { excerpt } from "../../core/events/excerpt.js";
import { messageOf } from "../../core/events/printable.js";
import type { DeliveryChange, DeliveryQueue, QueuedDelivery } from "./delivery-queue.js";
import { destinationsOf } from "./destination.js";
import { holdBack, noticesEndedBy } from "./ordering.js";
import type { Outcome } from "./post.js";
import { afterTry, backOff, type RetryPolicy } from "./retry.js";
import type { AgentContext, Sender } from "./sender.js";

export interface DeliveryLoopOptions {
  queue: DeliveryQueue;
  sender: Sender;
  policy: RetryPolicy;
  /** Asked for at each try, so that a waiting delivery follows changes of the config. */
  contextOf(agent: string): Promise<AgentContext> | AgentContext;
  /** Called after each try, before the queue is updated. */
  onChange(queued: QueuedDelivery, change: DeliveryChange): void;
  /** Called once when the queue begins to fail, and not again until it has worked. */
  onError(reason: string): void;
  /** The clock of the queue's due times. */
  now(): number;
  random?: () => number;
}

interface Attempt {
  change: DeliveryChange;
  /** How long the destination must then be left alone. */
  restMs?: number;
}

/**
 * Works off a queue's deliveries, at least once each. Each destination has one try under way at a time, and none waits
 * for another. The loop's owner calls `wake` after adding to the queue, and at intervals while retries are pending.
 */
export class DeliveryLoop {
  private readonly work = new Set<Promise<void>>();
  /** Destinations by name, with the time from which each may be called again. */
  private readonly restingUntil = new Map<string, number>();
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
        const now = this.options.now();
        for (const [name, until] of this.restingUntil) if (until <= now) this.restingUntil.delete(name);
        const claimed = await this.options.queue.claim(now, [...this.restingUntil.keys()]);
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
    const { delivery } = queued;
    this.restingUntil.set(delivery.destination, Number.POSITIVE_INFINITY);
    const { change, restMs = 0 } = await this.attempt(queued).catch((error) =>
      this.settle(queued, { result: "unavailable", reason: reasonOf(error) }),
    );
    const holdsOthers = policy.keepsOrder && change.status === "pending";
    const restUntil = Math.max(now() + restMs, holdsOthers ? change.dueAt : 0);
    try {
      onChange(queued, change);
      await queue.update(delivery, change, now());
    } finally {
      this.restingUntil.set(delivery.destination, restUntil);
    }
    // The owner's next call of `wake` could come much later than the end of a short rest, such as Slack's.
    if (restUntil > now()) setTimeout(() => this.wake(), restUntil - now() + 1).unref?.();
    else this.wake();
  }

  private async attempt(queued: QueuedDelivery): Promise<Attempt> {
    const { queue, sender, policy, contextOf, now, random = Math.random } = this.options;
    const { delivery, notice } = queued;
    const context = await contextOf(notice.agent);
    const destination = destinationsOf(context.settings, notice.agent).find(
      ({ name }) => name === delivery.destination,
    );
    // This is a refusal and not final, because during a rollout another replica may know the destination.
    if (!destination) return this.settle(queued, { result: "refused", reason: "it is no longer in the config" });

    // Alertmanager is sent the agent's present state, so the order of its deliveries does not matter.
    const holdsState = destination.type === "alertmanager";
    const maxWaitMs = backOff(policy, delivery.attempts, random());
    const held = holdsState ? undefined : await holdBack(queue, queued, now(), maxWaitMs);
    if (held) return { change: held };
    const ended = holdsState ? await noticesEndedBy(queue, queued) : [];
    return this.settle(queued, await sender.send({ id: delivery.id, destination, notice, ended }, context));
  }

  private settle({ delivery }: QueuedDelivery, outcome: Outcome): Attempt {
    const { policy, now, random = Math.random } = this.options;
    const change = afterTry(policy, outcome, delivery.attempts, now(), random());
    const restMs = Math.min(outcome.waitMs ?? 0, policy.maxRestMs);
    // The rest is known only to this process, so the due time must cover it too.
    if (change.status === "pending") change.dueAt = Math.max(change.dueAt, now() + restMs);
    return { change, restMs };
  }
}

function reasonOf(error: unknown): string {
  return excerpt(messageOf(error), 500);
}
