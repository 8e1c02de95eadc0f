import type { Settings } from "../core/config/settings.js";
import type { HealthBand } from "../core/engine/agent/scorecard.js";
import type { ProcessChange, ProcessRecord } from "./process-record.js";
import type { QueuedTrigger } from "./queued-trigger.js";
import type { RunGuard } from "./work/run-guard.js";

/** Where one process's state, queue, health and journal are kept: in memory, or in a server's store. */
export interface ProcessHost {
  /** Gives the verdicts, and knows of a pause as soon as it holds. */
  readonly guard: RunGuard;
  /** As it was last saved. */
  readonly record: Readonly<ProcessRecord>;
  readonly band: HealthBand;
  /** Those in force, with the actions and destinations that a server takes away from the guard. */
  readonly settings: Settings;

  /** Resolves once the trigger is kept. With a full queue it is kept as a dead letter, and the answer is false. */
  enqueue(trigger: QueuedTrigger["trigger"]): Promise<boolean>;
  /** The oldest trigger whose id is not in `except`. It stays in the queue until a change names it `done`. */
  next(except: readonly string[]): Promise<QueuedTrigger | undefined>;
  /**
   * Keeps the change together with all events so far, or nothing. A pause that those events cause holds by then.
   * A `ProcessError` means that the process is no longer this host's.
   */
  save(change: ProcessChange): Promise<void>;

  pause(reason: string): Promise<void>;
  resume(): Promise<void>;

  /** Waits for what is under way and would be lost if the program ended now. */
  flush(): Promise<void>;
  close(): Promise<void>;
}
