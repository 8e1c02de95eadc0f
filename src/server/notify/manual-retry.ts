import { setTimeout as sleep } from "node:timers/promises";
import { type Attempt, type AttemptOptions, attempt, ban, holdsState } from "../../guard/notify/attempt.js";
import type { QueuedDelivery } from "../../guard/notify/delivery-queue.js";
import { addressOf, destinationsOf } from "../../guard/notify/destination.js";
import { sameMatter, WORSE_NEWS } from "../../guard/notify/ordering.js";
import type { Store } from "../store/store.js";

/** The lease outlasts a Retry, so that the replica on duty does not send the same message meanwhile. */
const LEASE_MS = 60_000;
/** With a try's 15 seconds, this keeps a Retry within the client's time limit of 30. */
const HEAD_START_MS = 5000;

/** A person's Retry. The replica that is asked makes the try itself, on duty or not, and shares what it learns through the store. */
export class ManualRetry {
  constructor(
    private readonly store: Store,
    private readonly options: AttemptOptions,
    /** Is given tries that may outlast `run`, so that a shutdown can wait for them. */
    private readonly track: (job: Promise<void>) => void,
    /** How long good news waits for the bad news before it. */
    private readonly headStartMs: number = HEAD_START_MS,
  ) {}

  /** Resolves once the try has ended. Gives false if no pending or dead delivery has the id. */
  async run(id: string): Promise<boolean> {
    const queued = await this.take(id);
    if (queued === undefined) return false;
    const earlier = await this.badNewsBefore(queued);
    const headStart = new AbortController();
    const sendingEarlier = this.sendInTurn(earlier, headStart.signal);
    this.track(sendingEarlier);
    await Promise.race([sendingEarlier, sleep(this.headStartMs, undefined, { ref: false })]);
    headStart.abort();
    const made = await this.send(queued);
    if (made.change.status === "sent") await this.giveUpOvertaken(queued);
    await this.heed(queued.delivery.destination, made);
    return true;
  }

  private take(id: string): Promise<QueuedDelivery | undefined> {
    const now = this.options.now();
    return this.store.claimDelivery(id, { now, leaseUntil: now + LEASE_MS });
  }

  private async send(queued: QueuedDelivery): Promise<Attempt> {
    const { queue, onChange, now } = this.options;
    const made = await attempt(this.options, queued, true);
    onChange(queued, made.change);
    await queue.update(queued.delivery, made.change, now());
    return made;
  }

  /** The pending deliveries that must reach the receiver before this one, oldest first. */
  private async badNewsBefore(queued: QueuedDelivery): Promise<QueuedDelivery[]> {
    const { queue, contextOf } = this.options;
    const { agent, type } = queued.notice;
    const types = WORSE_NEWS.get(type);
    if (types === undefined) return [];
    const destinations = destinationsOf((await contextOf(agent)).settings, agent);
    const destination = destinations.find(({ name }) => name === queued.delivery.destination);
    if (destination === undefined || holdsState(destination)) return [];
    return sameMatter(queued, await queue.related(queued, { side: "earlier", types, status: "pending" })).reverse();
  }

  /** Stops at the first failure, and begins no try after the signal. */
  private async sendInTurn(deliveries: QueuedDelivery[], signal: AbortSignal): Promise<void> {
    for (const { delivery } of deliveries) {
      if (signal.aborted) return;
      const queued = await this.take(delivery.id);
      if (queued === undefined) continue;
      const { change, restMs } = await this.send(queued);
      if (change.status !== "sent") return;
      await sleep(restMs);
    }
  }

  /** Bad news that arrived after the good news would leave the receiver with an outdated state. */
  private async giveUpOvertaken(queued: QueuedDelivery): Promise<void> {
    const { queue, onChange, now } = this.options;
    const change = {
      status: "dead",
      reason: `a Retry sent the later ${queued.notice.type} first`,
      dueAt: now(),
    } as const;
    // The queue gives a long backlog in parts.
    for (let part = await this.badNewsBefore(queued); part.length > 0; part = await this.badNewsBefore(queued)) {
      for (const overtaken of part) {
        onChange(overtaken, change);
        await queue.update(overtaken.delivery, change, now());
      }
    }
  }

  /** The try's outcome replaces the destination's rest and ban. A success shows that the backlog can go out too. */
  private async heed(destination: string, { change, restMs, called, isGone }: Attempt): Promise<void> {
    if (called === undefined) return;
    const { queue } = this.options;
    const now = this.options.now();
    await queue.rest({ destination, until: now + restMs });
    if (isGone) return ban(queue, called, now);
    await queue.rest({ destination, address: addressOf(called), until: now });
    // Good news that waits for this delivery has had no try, and must follow its new schedule.
    await queue.hasten(destination, change.status === "sent" ? "all" : "untried", now);
  }
}
