import type { JournalEntry } from "../client/api.js";
import type { Scorecard } from "../engine/scorecard.js";
import type { Finding } from "../events/finding.js";
import { messageOf } from "../events/printable.js";
import { toText } from "../events/to-json.js";
import type { CheckedProcess, Handler } from "./definition.js";
import type { OpenHost, ProcessHost } from "./host.js";
import type { JournalQuery } from "./journal.js";
import { Lifecycle } from "./lifecycle.js";
import { Listeners } from "./listeners.js";
import { type ProcessStatus, RUNTIME_EVENTS, type SupervisedProcess } from "./process.js";
import { ProcessError } from "./process-error.js";
import { newRecord } from "./process-record.js";
import { prepareWork } from "./work.js";

/** What the processes of one runtime share. */
export interface Surroundings {
  openHost: OpenHost;
  readonly listeners: Listeners;
  /** In seconds. */
  readonly stopTimeout: number;
}

/** A process as its users hold it. Its host is opened at the first use, so that a server can still give it its own. */
export class Supervisor implements SupervisedProcess {
  readonly name: string;
  private readonly listeners = new Listeners();
  private opening: Promise<Lifecycle> | undefined;
  private lifecycle: Lifecycle | undefined;

  constructor(
    readonly definition: CheckedProcess,
    private readonly surroundings: Surroundings,
  ) {
    this.name = definition.name;
  }

  get isInUse(): boolean {
    return this.opening !== undefined;
  }

  async start(): Promise<void> {
    await (await this.open()).start();
  }

  async stop(): Promise<void> {
    await (await this.open()).stop();
  }

  async restart(): Promise<void> {
    await (await this.open()).restart();
  }

  async suspend(reason = "paused by a person"): Promise<void> {
    await (await this.open()).suspend(toText(reason));
  }

  async resume(): Promise<void> {
    await (await this.open()).resume();
  }

  async inject(trigger: unknown = {}, defaultType = "manual"): Promise<string> {
    return (await this.open()).inject(trigger, defaultType);
  }

  async idle(): Promise<void> {
    await (await this.opening)?.idle();
  }

  status(): ProcessStatus {
    const { state = "created", host } = this.lifecycle ?? {};
    const record = host?.record ?? newRecord("none");
    return {
      name: this.name,
      state,
      reason: state === "suspended" ? host?.guard.pauseReason : record.reason,
      invocationCount: record.invocations,
      consecutiveFailures: record.consecutiveFailures,
      queueSize: record.queued,
      deadLetters: record.deadLetters,
      health: host?.band ?? "healthy",
    };
  }

  on(type: string, listener: (data: never) => unknown): () => void {
    return this.listeners.on(type, listener);
  }

  async configure(change: unknown): Promise<void> {
    await (await this.host()).configure(change);
  }

  async anomalies(): Promise<Finding[]> {
    return (await this.host()).anomalies();
  }

  async clearAnomalies(): Promise<number> {
    return (await this.host()).clearAnomalies();
  }

  async scorecard(): Promise<Scorecard> {
    return (await this.host()).scorecard();
  }

  async journal(query: JournalQuery = {}): Promise<JournalEntry[]> {
    return (await this.host()).journal(query);
  }

  /** Sets its work up, and so shows whether it can start. */
  async prepare(): Promise<Handler> {
    try {
      return await prepareWork(this.definition);
    } catch (cause) {
      throw new ProcessError("cannot_start", messageOf(cause), { cause });
    }
  }

  open(): Promise<Lifecycle> {
    const { definition, surroundings } = this;
    this.opening ??= surroundings
      .openHost(definition, (type, data) => this.emit(type, data))
      .then((host) => {
        this.lifecycle = new Lifecycle(definition, host, () => this.prepare(), surroundings.stopTimeout);
        return this.lifecycle;
      })
      .catch((error) => {
        this.opening = undefined;
        throw error;
      });
    return this.opening;
  }

  private async host(): Promise<ProcessHost> {
    return (await this.open()).host;
  }

  private emit(type: string, data: object): void {
    const host = this.lifecycle?.host;
    for (const listeners of [this.listeners, this.surroundings.listeners]) {
      listeners.emit(
        type,
        data,
        (error) => type !== "fault" && host?.guard.fault(`a listener to ${type} failed`, error),
      );
    }
    if (type === "health.critical") this.lifecycle?.review();
    const own = type === "health.escalated" ? host?.settings.health.escalation?.eventType : undefined;
    if (own && !RUNTIME_EVENTS.includes(own)) this.emit(own, data);
  }
}
