import { setMaxListeners } from "node:events";
import { waitAtMost } from "../guard/client/waiting.js";
import { attempt, type Ending } from "./attempt.js";
import type { CheckedProcess, Handler } from "./definition/definition.js";
import type { ProcessHost } from "./host.js";
import { ProcessError } from "./process-error.js";
import type { ProcessChange } from "./process-record.js";
import type { QueuedTrigger } from "./queued-trigger.js";
import { after, backOff } from "./timing.js";

const FIRST_RETRY_SECONDS = 2;
const LONGEST_RETRY_SECONDS = 60;
/** The wait before a failed store operation is tried again. */
const STORE_RETRY_MS = 1000;

/** Runs a process's queued triggers in order. Each start of the process makes a new dispatcher. */
export class Dispatcher {
  /** The work under way, by trigger id. A trigger holds its slot while it waits for a retry, to keep the order. */
  private readonly active = new Map<string, Promise<void>>();
  private readonly halting = new AbortController();
  private readonly cancelling = new AbortController();
  private readonly givingUp = new AbortController();
  private taking: Promise<void> | undefined;
  private isWanted = false;
  /** How many ended runs are being saved. No run starts meanwhile, since a save may pause or fail the process. */
  private unsaved = 0;

  constructor(
    private readonly process: CheckedProcess,
    private readonly host: ProcessHost,
    private readonly handler: Handler,
    private readonly onEnding: (ending: Ending) => void,
  ) {
    setMaxListeners(0, this.halting.signal, this.cancelling.signal, this.givingUp.signal);
  }

  /** Starts whatever can start now. */
  wake(): void {
    this.isWanted = true;
    this.taking ??= this.take().finally(() => {
      this.taking = undefined;
      if (this.isWanted) this.wake();
    });
  }

  async idle(): Promise<void> {
    while (this.taking || this.active.size > 0) await Promise.all([this.taking, ...this.active.values()]);
  }

  /** Starts nothing more, and cancels the runs that have not ended after `seconds`. */
  async halt(seconds: number): Promise<void> {
    this.halting.abort();
    const cancelTimer = after(seconds, () => {
      this.cancelling.abort();
      this.givingUp.abort();
    });
    await this.idle();
    cancelTimer();
  }

  /** Starts nothing more and cancels the runs now, but goes on trying to save their ends. */
  cutShort(): Promise<void> {
    this.halting.abort();
    this.cancelling.abort();
    return this.idle();
  }

  /** Whether a trigger that is queued now would start at once. */
  get hasFreeSlot(): boolean {
    return this.mayStart && this.host.record.queued <= this.active.size;
  }

  private get mayStart(): boolean {
    const { record, guard } = this.host;
    const mayRun = guard.pauseReason === undefined && record.consecutiveFailures < this.process.maxConsecutiveFailures;
    const hasRoom = this.active.size < this.process.concurrency && this.unsaved === 0;
    return mayRun && hasRoom && record.phase === "running" && !this.halting.signal.aborted;
  }

  private async take(): Promise<void> {
    // Runs that end at once would otherwise keep timers and requests waiting until the queue is empty.
    await new Promise((resolve) => setImmediate(resolve));
    this.isWanted = false;
    while (this.mayStart) {
      const queued = await this.withRetries(() => this.host.next([...this.active.keys()]), this.halting.signal);
      if (queued === undefined || !this.mayStart) return;
      const work = this.work(queued).finally(() => {
        this.active.delete(queued.id);
        this.wake();
      });
      this.active.set(queued.id, work);
    }
  }

  private async work(queued: QueuedTrigger): Promise<void> {
    const { host, process } = this;
    let working: unknown;
    const handler: Handler = (...given) => (working = this.handler(...given));
    const cancel = this.cancelling.signal;
    const mayRetry = queued.attempts < process.triggerDelivery.maxRetries;
    const ending = await attempt({ guard: host.guard, handler, queued, mayRetry, timeout: process.runTimeout, cancel });
    this.unsaved++;
    await this.withRetries(() => host.save(changeAfter(ending, queued)), this.givingUp.signal);
    this.unsaved--;
    this.onEnding(ending);
    // Wait for a cancelled program to exit, so that the next does not overlap it. A handler might never return.
    if (process.command) await Promise.allSettled([working]);
    if (ending.kind !== "retry") return;
    this.wake();
    await waitAtMost(1000 * backOff(queued.attempts, FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS), this.halting.signal);
  }

  /** Retries until `giveUp` aborts: dropping a store operation would run a trigger twice, or stall the queue. */
  private async withRetries<Result>(
    operation: () => Promise<Result>,
    giveUp: AbortSignal,
  ): Promise<Result | undefined> {
    do {
      try {
        return await operation();
      } catch (error) {
        if (error instanceof ProcessError) break;
        this.host.guard.fault("the queue cannot be used just now", error);
        await waitAtMost(STORE_RETRY_MS, giveUp);
      }
    } while (!giveUp.aborted);
    return undefined;
  }
}

function changeAfter({ kind }: Ending, queued: QueuedTrigger): ProcessChange {
  if (kind === "interrupted") return {};
  if (kind === "retry") return { again: { ...queued, attempts: queued.attempts + 1 } };
  return {
    done: queued.id,
    edit(record): void {
      record.invocations++;
      if (kind === "ok") record.consecutiveFailures = record.restarts = 0;
      // A spent budget is no fault of the work, and the process must still be running tomorrow.
      else if (kind !== "refused") record.consecutiveFailures++;
    },
  };
}
