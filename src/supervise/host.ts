import type { Settings } from "../core/config/settings.js";
import type { HealthBand } from "../core/engine/agent/scorecard.js";
import type { Firing, ProcessChange, ProcessRecord } from "./process-record.js";
import type { QueuedTrigger } from "./queued-trigger.js";
import type { RunGuard } from "./work/run-guard.js";

/** Where one process's state, queue, health and journal are kept: in memory, or in a server's store. */
export interface ProcessHost {
  /** Gives the verdicts on runs, and knows of a pause as soon as it takes effect. */
  readonly guard: RunGuard;
  /** The record as it was last saved. */
  readonly record: Readonly<ProcessRecord>;
  readonly band: HealthBand;
  /** The settings in force, including the actions and destinations that a server handles instead of the guard. */
  readonly settings: Settings;

  /** Resolves once the trigger is saved. If the queue is full, saves a dead letter and resolves to false. */
  enqueue(trigger: QueuedTrigger["trigger"], firing?: Firing): Promise<boolean>;
  /** The oldest trigger whose id is not in `except`. It stays in the queue until a change names it `done`. */
  next(except: readonly string[]): Promise<QueuedTrigger | undefined>;
  /**
   * Saves the change and all events so far in one transaction, and applies any pause that those events cause. A
   * `ProcessError` means that this host no longer owns the process.
   */
  save(change: ProcessChange): Promise<void>;

  pause(reason: string): Promise<void>;
  resume(): Promise<void>;

  /** Waits for pending writes and notifications, which would be lost if the program ended now. */
  flush(): Promise<void>;
  close(): Promise<void>;
}
