import type { Scorecard } from "../core/engine/agent/scorecard.js";
import type { Attribution, Incident } from "../core/engine/incidents/incident.js";
import type { SilenceRequest } from "../core/engine/incidents/silence-request.js";
import type { Silence } from "../core/engine/incidents/silences.js";
import type { Finding } from "../core/events/finding.js";
import { messageOf } from "../core/events/printable.js";
import { toText } from "../core/events/to-json.js";
import type { JournalEntry } from "../guard/client/api.js";
import type { JournalQuery } from "../guard/client/queries.js";
import type { OpenBackend, ProcessBackend } from "./backend.js";
import type { CheckedProcess, Handler } from "./definition/definition.js";
import { Listeners } from "./listeners.js";
import { type ProcessStatus, RUNTIME_EVENTS, type SupervisedProcess } from "./process.js";
import { ProcessError } from "./process-error.js";
import { newRecord, statusOf } from "./process-record.js";
import { prepareWork } from "./work/work.js";

/** What the processes of one runtime share. */
export interface RuntimeContext {
  openBackend: OpenBackend;
  readonly listeners: Listeners;
  /** In seconds. */
  readonly stopTimeout: number;
}

/**
 * The object through which users control a process. Its backend opens on first use, so that a server can still replace
 * the in-memory backend with its own.
 */
export class Supervisor implements SupervisedProcess {
  readonly name: string;
  private readonly listeners = new Listeners();
  private opening: Promise<ProcessBackend> | undefined;
  private backend: ProcessBackend | undefined;

  constructor(
    readonly definition: CheckedProcess,
    private readonly runtime: RuntimeContext,
  ) {
    this.name = definition.name;
  }

  get isInUse(): boolean {
    return this.opening !== undefined;
  }

  async start(): Promise<void> {
    await (await this.open()).control.start();
  }

  async stop(): Promise<void> {
    await (await this.open()).control.stop();
  }

  async restart(): Promise<void> {
    await (await this.open()).control.restart();
  }

  async suspend(reason = "paused by a person"): Promise<void> {
    await (await this.open()).control.suspend(toText(reason));
  }

  async resume(): Promise<void> {
    await (await this.open()).control.resume();
  }

  async inject(trigger: unknown = {}, defaultType = "manual"): Promise<string> {
    return (await this.open()).control.inject(trigger, defaultType);
  }

  async idle(): Promise<void> {
    await (await this.opening)?.control.idle();
  }

  status(): ProcessStatus {
    return this.backend?.control.status() ?? statusOf(this.name, newRecord("none"), undefined, "healthy");
  }

  on(type: string, listener: (data: never) => unknown): () => void {
    return this.listeners.on(type, listener);
  }

  async configure(change: unknown): Promise<void> {
    await (await this.open()).health.configure(change);
  }

  async anomalies(): Promise<Finding[]> {
    return (await this.open()).health.anomalies();
  }

  async clearAnomalies(): Promise<number> {
    return (await this.open()).health.clearAnomalies();
  }

  async incidents(): Promise<Incident[]> {
    return (await this.open()).health.incidents();
  }

  async acknowledgeIncident(id: string, attribution: Attribution = {}): Promise<void> {
    await (await this.open()).health.actOnIncident("acknowledge", id, attribution);
  }

  async resolveIncident(id: string, attribution: Attribution = {}): Promise<void> {
    await (await this.open()).health.actOnIncident("resolve", id, attribution);
  }

  async markFalseAlarm(id: string, attribution: Attribution = {}): Promise<void> {
    await (await this.open()).health.actOnIncident("falseAlarm", id, attribution);
  }

  async silence(request: Omit<SilenceRequest, "agent">): Promise<Silence> {
    return (await this.open()).health.silence(request);
  }

  async endSilence(id: string): Promise<void> {
    await (await this.open()).health.endSilence(id);
  }

  async scorecard(): Promise<Scorecard> {
    return (await this.open()).health.scorecard();
  }

  async journal(query: JournalQuery = {}): Promise<JournalEntry[]> {
    return (await this.open()).health.journal(query);
  }

  /** Sets up the work. The rejection says why the process cannot start. */
  async prepare(): Promise<Handler> {
    try {
      return await prepareWork(this.definition);
    } catch (cause) {
      throw new ProcessError("cannot_start", messageOf(cause), { cause });
    }
  }

  open(): Promise<ProcessBackend> {
    const { definition } = this;
    const { openBackend, stopTimeout } = this.runtime;
    const prepare = (): Promise<Handler> => this.prepare();
    this.opening ??= openBackend({
      definition,
      prepare,
      stopTimeout,
      emit: (type, data) => this.emit(type, data),
    }).then(
      (backend) => (this.backend = backend),
      (error) => {
        this.opening = undefined;
        throw error;
      },
    );
    return this.opening;
  }

  private emit(type: string, data: object): void {
    const { backend } = this;
    for (const listeners of [this.listeners, this.runtime.listeners]) {
      listeners.emit(type, data, (error) => type !== "fault" && backend?.fault(`a listener to ${type} failed`, error));
    }
    const own = type === "health.escalated" ? backend?.settings.health.escalation?.eventType : undefined;
    if (own && !RUNTIME_EVENTS.includes(own)) this.emit(own, data);
  }
}
