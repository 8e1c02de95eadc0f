import { excerpt } from "../../core/events/excerpt.js";
import { messageOf } from "../../core/events/printable.js";
import type { DeliveryChange, DeliveryQueue, QueuedDelivery } from "./delivery-queue.js";
import { addressOf, type Destination, destinationsOf } from "./destination.js";
import { holdBack, noticesEndedBy } from "./ordering.js";
import type { Outcome } from "./post.js";
import { afterTry, type RetryPolicy, restAfter } from "./retry.js";
import type { AgentContext, Sender } from "./sender.js";

export interface AttemptOptions {
  queue: DeliveryQueue;
  sender: Sender;
  policy: RetryPolicy;
  /** Asked for at each try, so that a waiting delivery follows changes of the config. */
  contextOf(agent: string): Promise<AgentContext> | AgentContext;
  /** Called after each try, before the queue is updated. */
  onChange(queued: QueuedDelivery, change: DeliveryChange): void;
  /** The clock of the queue's due times. */
  now(): number;
  random?: () => number;
}

/** What came of a claimed delivery. None of it is in the queue yet. */
export interface Attempt {
  change: DeliveryChange;
  /** How long the destination must now be left alone. */
  restMs: number;
  /** The destination that was called, if one was. */
  called?: Destination;
  /** Whether it answered 410. */
  isGone?: boolean;
}

/** How long a URL that answered 410 is not called. The ban ends, so that a proxy's mistake cannot stop all alerts. */
const BAN_MS = 3_600_000;

/** Makes one try, unless a ban or the order of the agent's messages forbids it. A forced try heeds neither. It never throws. */
export async function attempt(options: AttemptOptions, queued: QueuedDelivery, isForced = false): Promise<Attempt> {
  const { queue, sender, policy, contextOf, now, random = Math.random } = options;
  const { delivery, notice } = queued;
  const settle = (outcome: Outcome, called?: Destination): Attempt => ({
    change: afterTry(policy, outcome, delivery, now(), random()),
    restMs: restAfter(policy, outcome),
    called,
    isGone: outcome.result === "gone",
  });
  try {
    const context = await contextOf(notice.agent);
    const destinations = destinationsOf(context.settings, notice.agent);
    const destination = destinations.find(({ name }) => name === delivery.destination);
    // This is a refusal and not final, because during a rollout another replica may know the destination.
    if (!destination) return settle({ result: "refused", reason: "it is no longer in the config" });
    const held = isForced ? undefined : await whyNotNow(queue, queued, destination, now());
    if (held) return { change: { ...held, isUntried: true }, restMs: 0 };
    const ended = holdsState(destination) ? await noticesEndedBy(queue, queued) : [];
    return settle(await sender.send({ id: delivery.id, destination, notice, ended }, context), destination);
  } catch (error) {
    return settle({ result: "unavailable", reason: reasonOf(error) });
  }
}

async function whyNotNow(
  queue: DeliveryQueue,
  queued: QueuedDelivery,
  destination: Destination,
  now: number,
): Promise<DeliveryChange | undefined> {
  if (await queue.isBanned(destination.name, addressOf(destination), now)) {
    return {
      status: "dead",
      reason: "it answered 410 to an earlier message, and was not called for an hour",
      dueAt: now,
    };
  }
  return holdsState(destination) ? undefined : holdBack(queue, queued, now);
}

/** Alertmanager is sent the agent's present state, so the order of its deliveries does not matter. */
export function holdsState({ type }: Destination): boolean {
  return type === "alertmanager";
}

/** Bans a URL that answered 410. What waits for it is due at once, so that none shows a next try that will not be made. */
export async function ban(queue: DeliveryQueue, destination: Destination, now: number): Promise<void> {
  await queue.rest({ destination: destination.name, address: addressOf(destination), until: now + BAN_MS });
  await queue.hasten(destination.name, "all", now);
}

export function reasonOf(error: unknown): string {
  return excerpt(messageOf(error), 500);
}
