import { setMaxListeners } from "node:events";
import { attempt, type Ending } from "./attempt.js";
import type { CheckedProcess, Handler } from "./definition/definition.js";
import type { ProcessHost } from "./host.js";
import { ProcessError } from "./process-error.js";
import type { ProcessChange } from "./process-record.js";
import type { QueuedTrigger } from "./queued-trigger.js";
import { after, backOff, wait } from "./timing.js";

const FIRST_RETRY_SECONDS = 2;
const LONGEST_RETRY_SECONDS = 60;
/** Before a store that has failed is asked again. */
const STORE_RETRY_SECONDS = 1;

/** Works off a process's queue in order, from one start to the next stop. */
export class Dispatcher {
  /** By the trigger's id. A trigger keeps its place here while it waits for a retry, so that the order holds. */
  private readonly active = new Map<string, Promise<void>>();
  private readonly halting = new AbortController();
  private readonly cancelling = new AbortController();
  private readonly givingUp = new AbortController();
  private taking: Promise<void> | undefined;
  private isWanted = false;
  /** Runs whose end is being saved. Any of them may yet pause or fail the process. */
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
    const callOff = after(seconds, () => {
      this.cancelling.abort();
      this.givingUp.abort();
    });
    await this.idle();
    callOff();
  }

  /** Starts nothing more and cancels the runs now, but goes on trying to save their ends. */
  cutShort(): Promise<void> {
    this.halting.abort();
    this.cancelling.abort();
    return this.idle();
  }

  private get mayStart(): boolean {
    const { record, guard } = this.host;
    const isWell = guard.pauseReason === undefined && record.consecutiveFailures < this.process.maxConsecutiveFailures;
    const hasRoom = this.active.size < this.process.concurrency && this.unsaved === 0;
    return isWell && hasRoom && record.phase === "running" && !this.halting.signal.aborted;
  }

  private async take(): Promise<void> {
    // Runs that end at once would otherwise keep timers and requests waiting until the queue is empty.
    await new Promise((resolve) => setImmediate(resolve));
    this.isWanted = false;
    while (this.mayStart) {
      const queued = await this.persistently(() => this.host.next([...this.active.keys()]), this.halting.signal);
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
    await this.persistently(() => host.save(changeAfter(ending, queued)), this.givingUp.signal);
    this.unsaved--;
    this.onEnding(ending);
    // A program that was cut short takes a moment to end, and the next must not work beside it. A handler may never end.
    if (process.command) await Promise.allSettled([working]);
    if (ending.kind !== "retry") return;
    this.wake();
    await wait(backOff(queued.attempts, FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS), this.halting.signal);
  }

  /** Giving up on a store that is down would run a trigger twice, or leave the queue standing. */
  private async persistently<Result>(ask: () => Promise<Result>, giveUp: AbortSignal): Promise<Result | undefined> {
    do {
      try {
        return await ask();
      } catch (error) {
        if (error instanceof ProcessError) break;
        this.host.guard.fault("the queue cannot be used just now", error);
        await wait(STORE_RETRY_SECONDS, giveUp);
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
