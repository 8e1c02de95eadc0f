import type { Config } from "../core/config/settings.js";
import type { HealthBand, Scorecard } from "../core/engine/agent/scorecard.js";
import type { Attribution, Incident } from "../core/engine/incidents/incident.js";
import type { SilenceRequest } from "../core/engine/incidents/silence-request.js";
import type { Silence } from "../core/engine/incidents/silences.js";
import type { Finding } from "../core/events/finding.js";
import type { JournalEntry, ProcessState } from "../guard/client/api.js";
import type { JournalQuery } from "../guard/client/queries.js";
import type { LifecycleEvents } from "../guard/client/server-events.js";
import type { MonitorEvents } from "../guard/monitor/announcer.js";
import type { Trigger } from "./definition/definition.js";

/** What a runtime and its processes emit, and what a listener to each is given. */
export interface RuntimeEvents extends MonitorEvents, LifecycleEvents {}

export const RUNTIME_EVENTS: readonly string[] = [
  ...["finding", "fault", "incident.acknowledged", "incident.resolved"],
  ...["anomaly", "recovered", "escalated", "degraded", "critical"].map((name) => `health.${name}`),
  ...["started", "suspended", "resumed", "stopped", "failed", "restarted"].map((name) => `process.${name}`),
];

/** A listener to an event, or to your own `health.escalation.eventType`. */
export type RuntimeListener<Type> = (data: Type extends keyof RuntimeEvents ? RuntimeEvents[Type] : Finding) => unknown;

export interface ProcessStatus {
  name: string;
  state: ProcessState;
  /** Why it is suspended, or has failed. */
  reason?: string;
  /** Triggers whose last attempt has ended. */
  invocationCount: number;
  consecutiveFailures: number;
  /** Triggers that are waiting or being run. */
  queueSize: number;
  /** Triggers that a full queue has refused. */
  deadLetters: number;
  health: HealthBand;
}

/** An agent that Telltale runs. What its state does not allow fails with a `ProcessError`. */
export interface SupervisedProcess {
  readonly name: string;
  /** Also rejects if the work cannot be set up, as without an API key. */
  start(): Promise<void>;
  /** Gives runs under way `stopTimeout` to end, then cancels them. Unfinished triggers stay queued. */
  stop(): Promise<void>;
  /** Stops it if need be, and starts it. A pause stays. */
  restart(): Promise<void>;
  /** Triggers queue until `resume`. */
  suspend(reason?: string): Promise<void>;
  resume(): Promise<void>;
  /** Resolves once the trigger is queued, with its id. */
  inject(trigger?: Trigger): Promise<string>;
  /** Resolves once no run is under way and none can start: the queue is empty, or the process is not running. */
  idle(): Promise<void>;
  status(): ProcessStatus;
  /** Returns a function that removes the listener. */
  on<Type extends keyof RuntimeEvents | (string & {})>(type: Type, listener: RuntimeListener<Type>): () => void;

  /** Changes the given keys of its config at once, such as `{ health: { errorWindow: 20 } }`. */
  configure(change: Omit<Config, "agents" | "server">): Promise<void>;
  /** The anomalies since the list was last cleared, oldest first. */
  anomalies(): Promise<Finding[]>;
  /** Returns how many anomalies were cleared. A suspended process stays suspended. */
  clearAnomalies(): Promise<number>;
  /** The unresolved ones, oldest first, and then the latest that were resolved. */
  incidents(): Promise<Incident[]>;
  acknowledgeIncident(id: string, attribution?: Attribution): Promise<void>;
  resolveIncident(id: string, attribution?: Attribution): Promise<void>;
  markFalseAlarm(id: string, attribution?: Attribution): Promise<void>;
  silence(request: Omit<SilenceRequest, "agent">): Promise<Silence>;
  endSilence(id: string): Promise<void>;
  scorecard(): Promise<Scorecard>;
  /** The newest entries, oldest first. */
  journal(query?: JournalQuery): Promise<JournalEntry[]>;
}
