import { setMaxListeners } from "node:events";
import type { Settings } from "../../core/config/settings.js";
import { excerpt } from "../../core/events/excerpt.js";
import { messageOf } from "../../core/events/printable.js";
import { type AlertmanagerFeed, RESEND_MS } from "../../guard/notify/alertmanager.js";
import type { Delivery, NoticeRecord } from "../../guard/notify/records.js";
import type { AgentRecord } from "../store/records.js";
import type { Store } from "../store/store.js";
import { Courier } from "./courier.js";
import { publicTransport, type Resolver } from "./public-transport.js";

export interface DelivererOptions {
  store: Store;
  settingsOf(record: AgentRecord | undefined, agent: string): Settings;
  log: { info(fields: object, message: string): void; warn(fields: object, message: string): void };
  now?: () => number;
  random?: () => number;
  /** Resolves the hosts of URLs that came through the API. */
  resolve?: Resolver;
  /** For one try. Default 15 seconds. */
  timeoutMs?: number;
  /** How often the store is asked for due deliveries. Default one second. */
  pollMs?: number;
  /** How long `stop` lets tries under way finish. Default two seconds. */
  graceMs?: number;
}

/** One replica at a time delivers, so that a destination's order and rate are those of one server. */
interface Duty {
  isMine(): boolean;
  /** If the replica dies, this is how long the tries that it had under way wait for another. */
  leaseMs: number;
}

/** Without a lease of its own, a claim must outlast the try. */
const ALWAYS_ON_DUTY: Duty = { isMine: () => true, leaseMs: 60_000 };

/**
 * Works off the store's pending deliveries, at least once each, and keeps Alertmanager's alerts alive.
 * Each destination has one try under way at a time, and none waits for another.
 */
export class Deliverer {
  private readonly courier: Courier;
  private readonly now: () => number;
  private readonly shutdown = new AbortController();
  private readonly work = new Set<Promise<void>>();
  /** Destinations by name, with the time from which each may be called again. */
  private readonly restingUntil = new Map<string, number>();
  private readonly resending = new Set<AlertmanagerFeed>();
  private duty = ALWAYS_ON_DUTY;
  private timer?: NodeJS.Timeout;
  private isClaiming = false;
  private mustClaimAgain = false;
  private isTroubled = false;
  private resendAt = 0;

  constructor(private readonly options: DelivererOptions) {
    const { now = () => Date.now(), random = Math.random, timeoutMs } = options;
    const { signal } = this.shutdown;
    // Every try under way listens.
    setMaxListeners(0, signal);
    this.now = now;
    this.courier = new Courier({
      store: options.store,
      settingsOf: (record, agent) => options.settingsOf(record, agent),
      random,
      line: { now, timeoutMs, signal },
      guarded: publicTransport(options.resolve),
    });
  }

  /** Messages link to `ownUrl`, unless `server.publicUrl` is set. */
  start(ownUrl?: string, duty: Duty = ALWAYS_ON_DUTY): void {
    this.duty = duty;
    this.courier.ownUrl = ownUrl;
    this.timer ??= setInterval(() => this.wake(), this.options.pollMs ?? 1000).unref();
    this.wake();
  }

  /** Looks for due deliveries now. Call it after a commit that added some. */
  wake(): void {
    if (!this.isOnDuty) return;
    this.mustClaimAgain = true;
    if (!this.isClaiming) this.track(this.claim());
    if (this.now() < this.resendAt) return;
    this.resendAt = this.now() + RESEND_MS;
    this.track(this.resend());
  }

  /** Resolves once nothing is under way. */
  async idle(): Promise<void> {
    while (this.work.size > 0) await Promise.all(this.work);
  }

  /** For good. A try that does not finish in time is cut short and stays pending. */
  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    const grace = setTimeout(() => this.shutdown.abort(), this.options.graceMs ?? 2000);
    await this.idle();
    clearTimeout(grace);
  }

  private get isOnDuty(): boolean {
    return this.timer !== undefined && this.duty.isMine();
  }

  private async claim(): Promise<void> {
    this.isClaiming = true;
    try {
      while (this.mustClaimAgain && this.isOnDuty) {
        this.mustClaimAgain = false;
        const now = this.now();
        for (const [name, until] of this.restingUntil) if (until <= now) this.restingUntil.delete(name);
        const leaseUntil = now + this.duty.leaseMs;
        const claim = { now, leaseUntil, perDestination: 1, except: [...this.restingUntil.keys()] };
        for (const { delivery, notice } of await this.options.store.claimDeliveries(claim)) {
          this.track(this.deliver(delivery, notice));
        }
        this.isTroubled = false;
      }
    } finally {
      this.isClaiming = false;
    }
  }

  /** If the store fails on the way, the lease runs out and the delivery is tried again. */
  private async deliver(delivery: Delivery, notice: NoticeRecord): Promise<void> {
    const { id, destination, attempts } = delivery;
    const { store, log } = this.options;
    this.restingUntil.set(destination, Number.POSITIVE_INFINITY);
    let rest = 0;
    try {
      const { change, restMs = 0 } = await this.courier.carry(delivery, notice);
      rest = restMs;
      const { status, reason } = change;
      const fields = { delivery: id, destination, event: notice.type, agent: notice.agent, attempts, reason };
      if (status === "sent" || status === "suppressed") log.info(fields, `notification ${status}`);
      else log.warn(fields, status === "dead" ? "notification given up" : "notification delayed");
      await store.updateDelivery(id, { ...change, attempts, updatedAt: this.now() });
    } finally {
      this.restingUntil.set(destination, this.now() + rest);
    }
    // The next poll could be most of a second later than the destination is free again.
    if (rest > 0) setTimeout(() => this.wake(), rest + 1).unref();
    else this.wake();
  }

  private async resend(): Promise<void> {
    for (const { feed, send } of await this.courier.resends()) {
      if (this.resending.has(feed) || !this.isOnDuty) continue;
      this.resending.add(feed);
      const sending = send().then(({ result, reason }) => {
        if (result === "sent" || this.shutdown.signal.aborted) return;
        this.options.log.warn({ destination: feed.destination.name, reason }, "alerts could not be refreshed");
      });
      this.track(sending.finally(() => this.resending.delete(feed)));
    }
  }

  private track(job: Promise<void>): void {
    const tracked: Promise<void> = job
      .catch((error) => {
        // Once for each spell of trouble, not once a poll.
        if (!this.isTroubled) {
          this.options.log.warn({ reason: excerpt(messageOf(error), 500) }, "notifications are held up");
        }
        this.isTroubled = true;
      })
      .finally(() => this.work.delete(tracked));
    this.work.add(tracked);
  }
}
