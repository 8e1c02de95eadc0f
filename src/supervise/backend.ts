import type { Settings } from "../core/config/settings.js";
import type { Attribution, IncidentAct } from "../core/engine/incidents/incident.js";
import type { CheckedProcess, Handler } from "./definition/definition.js";
import type { ProcessStatus, SupervisedProcess } from "./process.js";

/** The operations that change or report a process's state. */
export interface ProcessControl extends Pick<SupervisedProcess, "start" | "restart" | "resume" | "idle"> {
  /** With `ifStarted`, a process that is not running is left alone instead of causing an error. */
  stop(ifStarted?: boolean): Promise<void>;
  suspend(reason: string): Promise<void>;
  inject(input: unknown, defaultType: string): Promise<string>;
  status(): ProcessStatus;
}

export type ProcessHealth = Pick<
  SupervisedProcess,
  "anomalies" | "clearAnomalies" | "incidents" | "silence" | "endSilence" | "scorecard" | "journal"
> & {
  actOnIncident(act: IncidentAct, id: string, attribution: Attribution): Promise<void>;
  configure(change: unknown): Promise<void>;
};

/** What stands behind a process once it is used: memory alone, or a store that a server's replicas share. */
export interface ProcessBackend {
  readonly control: ProcessControl;
  readonly health: ProcessHealth;
  readonly settings: Settings;
  /** Logs the fault and emits `fault`. */
  fault(what: string, cause: unknown): void;
  /** Ends the work. With `forget`, deletes all that is stored of the process; otherwise a server can restore it. */
  close(forget: boolean): Promise<void>;
}

/** What a backend needs to run a process. */
export interface ProcessSetup {
  definition: CheckedProcess;
  /** Returns the handler that does the runs, or rejects if it cannot be set up. */
  prepare(): Promise<Handler>;
  /** In seconds. */
  stopTimeout: number;
  /** Passes an event on to the process's listeners. */
  emit(type: string, data: object): void;
}

export type OpenBackend = (setup: ProcessSetup) => Promise<ProcessBackend>;
