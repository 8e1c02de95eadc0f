import type { Settings } from "../core/config/settings.js";
import type { CheckedProcess, Handler } from "./definition/definition.js";
import type { ProcessStatus, SupervisedProcess } from "./process.js";

/** What can be done to a process. */
export interface ProcessMoves extends Pick<SupervisedProcess, "start" | "restart" | "resume" | "idle"> {
  /** With `ifStarted`, it is no error that it has not started, or has stopped. */
  stop(ifStarted?: boolean): Promise<void>;
  suspend(reason: string): Promise<void>;
  inject(input: unknown, defaultType: string): Promise<string>;
  status(): ProcessStatus;
}

export type ProcessHealth = Pick<SupervisedProcess, "anomalies" | "clearAnomalies" | "scorecard" | "journal"> & {
  configure(change: unknown): Promise<void>;
};

/** A process that is in use: alone in memory, or shared by the replicas of a server. */
export interface ProcessKeeper {
  readonly moves: ProcessMoves;
  readonly health: ProcessHealth;
  readonly settings: Settings;
  /** Logs it, and emits `fault`. */
  fault(what: string, cause: unknown): void;
  /** Ends the work. With `forget`, all that was kept of the process is deleted; otherwise a server can take it up. */
  close(forget: boolean): Promise<void>;
}

/** What a keeper is given. */
export interface Charge {
  definition: CheckedProcess;
  /** Sets the work up. */
  prepare(): Promise<Handler>;
  /** In seconds. */
  stopTimeout: number;
  /** Is told of every event that listeners may want. */
  emit(type: string, data: object): void;
}

export type OpenKeeper = (charge: Charge) => Promise<ProcessKeeper>;
