import { messageOf } from "../../core/events/printable.js";
import type { Store } from "../store/store.js";
import type { Log } from "./log.js";

const ROUNDS_PER_LEASE = 5;
/** A lease is given up in the fourth round without a renewal, which leaves its work one round in which to end. */
const TRUSTED_SHARE = 0.75;

/** This replica's leases: the duties that only one replica at a time may do. They run out by the store's clock. */
export class Leases {
  /** This replica's name in the store. It is new at every start. */
  readonly holder: string = crypto.randomUUID();
  private readonly wanted = new Map<string, () => void>();
  private readonly trustedUntil = new Map<string, number>();
  private asking: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isRenewing = false;
  private isFailing = false;

  constructor(
    private readonly store: Store,
    /** How long a lease lasts. */
    readonly ms: number,
    private readonly log: Log,
  ) {}

  holds(name: string): boolean {
    return performance.now() < (this.trustedUntil.get(name) ?? 0);
  }

  /** Asks for the lease now and in every round. `onRound` is called whenever `holds` may have changed since. */
  want(name: string, onRound: () => void = () => {}): Promise<void> {
    this.wanted.set(name, onRound);
    this.timer ??= setInterval(() => void this.round(), this.ms / ROUNDS_PER_LEASE).unref();
    return this.take([name]);
  }

  /** Asks for wanted leases without waiting for the next round. */
  take(names: readonly string[]): Promise<void> {
    return this.inTurn(async () => {
      const stillWanted = names.filter((name) => this.wanted.has(name));
      const until = performance.now() + this.ms * TRUSTED_SHARE;
      const held = await this.store.takeLeases(this.holder, stillWanted, this.ms);
      for (const name of stillWanted) {
        if (held.has(name) && this.wanted.has(name)) this.trustedUntil.set(name, until);
        else this.trustedUntil.delete(name);
      }
    });
  }

  /** Frees the leases for another replica at once. If the store fails, they run out by themselves. */
  async release(names: readonly string[] = [...this.wanted.keys()]): Promise<void> {
    for (const name of names) {
      this.wanted.delete(name);
      this.trustedUntil.delete(name);
    }
    if (this.wanted.size === 0) {
      clearInterval(this.timer);
      this.timer = undefined;
    }
    await this.inTurn(() => this.store.releaseLeases(this.holder, names)).catch(() => {});
  }

  private async round(): Promise<void> {
    // A lease that has run out is given up before the store is asked, since its answer may never come.
    for (const [name, until] of this.trustedUntil) {
      if (until > performance.now()) continue;
      this.trustedUntil.delete(name);
      this.wanted.get(name)?.();
    }
    if (this.isRenewing) return;
    this.isRenewing = true;
    try {
      await this.take([...this.wanted.keys()]);
      this.isFailing = false;
      for (const onRound of [...this.wanted.values()]) onRound();
    } catch (error) {
      if (!this.isFailing) this.log.error({ cause: messageOf(error) }, "leases cannot be renewed just now");
      this.isFailing = true;
    } finally {
      this.isRenewing = false;
    }
  }

  /** Requests to the store take turns, or a slow renewal could undo a later release. */
  private inTurn(ask: () => Promise<void>): Promise<void> {
    const asked = this.asking.then(ask);
    this.asking = asked.catch(() => {});
    return asked;
  }
}
