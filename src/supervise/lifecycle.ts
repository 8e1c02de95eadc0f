import { counted, excerpt } from "../core/events/excerpt.js";
import { messageOf } from "../core/events/printable.js";
import { maskSecrets } from "../core/events/secrets/secrets.js";
import type { ProcessState } from "../guard/client/api.js";
import type { Ending } from "./attempt.js";
import type { ProcessControl, ProcessSetup } from "./backend.js";
import type { CheckedProcess, Handler } from "./definition/definition.js";
import { Dispatcher } from "./dispatcher.js";
import type { ProcessHost } from "./host.js";
import type { ProcessStatus } from "./process.js";
import { ProcessError } from "./process-error.js";
import { type Firing, type Phase, type ProcessRecord, stateOf, statusOf, type Transition } from "./process-record.js";
import type { QueuedTrigger } from "./queued-trigger.js";
import { readTrigger } from "./read-trigger.js";
import { type Recovery, recoveryFor } from "./recovery.js";
import { queueOnSchedule } from "./scheduled-triggers.js";
import { after } from "./timing.js";
import { checkAcceptsTriggers, checkTransition, hasStarted, queueIsFull } from "./transitions.js";

/** The state machine of one process. Transitions run one at a time, in the order of the calls. */
export class Lifecycle implements ProcessControl {
  private dispatcher: Dispatcher | undefined;
  private stopSchedules: (() => void) | undefined;
  private cancelRecovery: (() => void) | undefined;
  private pending: Promise<unknown> = Promise.resolve();
  private closing: Promise<void> | undefined;
  private isAbandoned = false;
  /** Whether the host failed in the middle of a transition, which `catchUp` must then finish. */
  private wasInterrupted = false;
  private readonly process: CheckedProcess;

  constructor(
    private readonly setup: ProcessSetup,
    private readonly host: ProcessHost,
  ) {
    this.process = setup.definition;
  }

  status(): ProcessStatus {
    const { record, guard, band } = this.host;
    return statusOf(this.process.name, record, guard.pauseReason, band);
  }

  /** Continues from the stored record. A process that was stopped or has failed stays so. */
  restore(startIfNew: boolean): Promise<void> {
    return this.serially(async () => {
      const { phase } = this.host.record;
      if (phase === "starting" || (phase === "created" && startIfNew))
        await this.bringUp({ notice: "process.started" });
      else if (phase === "stopping") await this.bringDown();
      else if (phase === "running" && this.dispatcher) this.failIfTooManyFailures();
      else if (phase === "running") this.begin(await this.prepareOrFail());
      this.scheduleRecovery();
    });
  }

  /** Runs what another replica has queued or resumed, and finishes a transition in which the host failed. */
  catchUp(): void {
    if (this.host.record.queued > 0) this.dispatcher?.wake();
    if (!this.wasInterrupted || this.isClosed) return;
    this.wasInterrupted = false;
    this.restore(false).catch((error) => this.host.guard.fault("a change of state failed", error));
  }

  start(): Promise<void> {
    return this.serially(async () => {
      checkTransition(this.process.name, this.state, "start");
      await this.bringUp({ notice: "process.started" }, resetRestarts);
    });
  }

  stop(ifStarted = false): Promise<void> {
    return this.serially(async () => {
      if (ifStarted && !hasStarted(this.state)) return;
      checkTransition(this.process.name, this.state, "stop");
      await this.transition("stopping");
      await this.bringDown();
    });
  }

  restart(): Promise<void> {
    return this.serially(() =>
      this.bringUp({ notice: "process.restarted", reason: "restarted by a person" }, resetRestarts),
    );
  }

  suspend(reason: string): Promise<void> {
    return this.serially(async () => {
      checkTransition(this.process.name, this.state, "suspend");
      await this.host.pause(reason);
    });
  }

  resume(): Promise<void> {
    return this.serially(async () => {
      checkTransition(this.process.name, this.state, "resume");
      await this.host.resume();
      this.dispatcher?.wake();
    });
  }

  async inject(input: unknown, defaultType: string): Promise<string> {
    const trigger = readTrigger(input, defaultType);
    await this.enqueue(trigger);
    return trigger.trigger_id;
  }

  async idle(): Promise<void> {
    await this.dispatcher?.idle();
    await this.pending;
  }

  /** Ends the work and leaves the record as it is, so that a later server can restore the process. */
  close(): Promise<void> {
    this.closing ??= this.serially(async () => {
      await this.stopDispatching();
      await this.host.close();
    });
    return this.closing;
  }

  /** Cancels the runs at once, since another replica may be taking over. Their ends are saved if possible. */
  async abandon(): Promise<void> {
    this.isAbandoned = true;
    this.stopSchedules?.();
    await this.dispatcher?.cutShort();
    await this.close();
  }

  /** Schedules an automatic restart, if the process's state calls for one. */
  scheduleRecovery(): void {
    const planned = this.isClosed || this.cancelRecovery ? undefined : recoveryFor(this.process, this.host);
    if (planned) this.cancelRecovery = after(planned.seconds, () => this.inBackground(() => this.recover(planned)));
  }

  private get state(): ProcessState {
    return this.status().state;
  }

  private get isClosed(): boolean {
    return this.closing !== undefined;
  }

  private async enqueue(trigger: QueuedTrigger["trigger"], firing?: Firing): Promise<void> {
    const { name } = this.process;
    checkAcceptsTriggers(name, this.isClosed ? "stopped" : this.state);
    if (!(await this.host.enqueue(trigger, firing))) {
      const refusal = queueIsFull(name);
      this.host.guard.fault(refusal.message);
      throw refusal;
    }
    this.dispatcher?.wake();
  }

  private async recover(planned: Recovery): Promise<void> {
    this.cancelRecovery = undefined;
    // The process may have been paused, or have recovered, during the wait.
    const { counter, reason } = recoveryFor(this.process, this.host) ?? {};
    if (counter !== planned.counter) return this.scheduleRecovery();
    await this.bringUp({ notice: "process.restarted", reason }, (record) => record[counter]++);
  }

  private async bringUp(
    arrival: Pick<Transition, "notice" | "reason">,
    edit?: (record: ProcessRecord) => void,
  ): Promise<void> {
    await this.transition("starting", {}, edit);
    await this.stopDispatching();
    const handler = await this.prepareOrFail();
    await this.transition("running", arrival, (record) => {
      record.consecutiveFailures = 0;
      record.lastDue = undefined;
    });
    this.begin(handler);
  }

  private async bringDown(): Promise<void> {
    await this.stopDispatching();
    await this.transition("stopped", { notice: "process.stopped" });
    await this.host.flush();
  }

  private async prepareOrFail(): Promise<Handler> {
    try {
      return await this.setup.prepare();
    } catch (error) {
      await this.fail(`it cannot start: ${messageOf(error)}`);
      throw error;
    }
  }

  private begin(handler: Handler): void {
    if (this.isAbandoned) return;
    const { process, host } = this;
    this.dispatcher = new Dispatcher(process, host, handler, (ending) => this.afterRun(ending));
    this.stopSchedules = queueOnSchedule(process.triggers, host, this.dispatcher, (trigger, firing) =>
      this.enqueue(readTrigger(trigger, "cron"), firing),
    );
    this.dispatcher.wake();
    this.failIfTooManyFailures();
  }

  private async stopDispatching(): Promise<void> {
    this.stopSchedules?.();
    await this.dispatcher?.halt(this.setup.stopTimeout);
    this.cancelRecovery?.();
    this.stopSchedules = this.cancelRecovery = this.dispatcher = undefined;
  }

  private afterRun(ending: Ending): void {
    const { host } = this;
    if (host.band === "healthy" && host.record.heals > 0) {
      this.inBackground(() => host.save({ edit: (record) => Object.assign(record, { heals: 0 }) }));
    }
    if (ending.kind !== "failed" && ending.kind !== "stopped") return;
    if (!this.failIfTooManyFailures(ending.error)) this.scheduleRecovery();
  }

  /** Fails the process if too many runs have failed in a row, and returns whether they have. */
  private failIfTooManyFailures(error?: string): boolean {
    const areTooMany = (): boolean => this.host.record.consecutiveFailures >= this.process.maxConsecutiveFailures;
    if (!areTooMany()) return false;
    this.inBackground(async () => {
      const { phase, consecutiveFailures } = this.host.record;
      if (phase !== "running" || !areTooMany()) return;
      const last = error === undefined || this.host.guard.settings.capture === "none" ? "" : `; the last: ${error}`;
      await this.fail(`${counted(consecutiveFailures, "run")} failed in a row${last}`);
    });
    return true;
  }

  private async fail(reason: string): Promise<void> {
    await this.transition("failed", { notice: "process.failed", reason: excerpt(maskSecrets(reason), 500) });
    this.stopSchedules?.();
    this.cancelRecovery?.();
    this.stopSchedules = this.cancelRecovery = undefined;
    this.scheduleRecovery();
  }

  private transition(
    phase: Phase,
    details: Partial<Transition> = {},
    edit?: (record: ProcessRecord) => void,
  ): Promise<void> {
    return this.host.save({
      transition: { from: this.state, to: stateOf(phase, this.host.guard.pauseReason !== undefined), ...details },
      edit(record): void {
        edit?.(record);
        Object.assign(record, { phase, reason: phase === "failed" ? details.reason : undefined });
      },
    });
  }

  private serially(transition: () => Promise<void>): Promise<void> {
    if (this.isClosed) {
      return Promise.reject(new ProcessError("conflict", `The process "${this.process.name}" has been shut down.`));
    }
    const finished = this.pending.then(transition);
    this.pending = finished.catch((error) => {
      this.wasInterrupted ||= !(error instanceof ProcessError);
    });
    return finished;
  }

  private inBackground(transition: () => Promise<void>): void {
    if (!this.isClosed)
      this.serially(transition).catch((error) => this.host.guard.fault("a change of state failed", error));
  }
}

/** A manual start gives the automatic restarts their full allowance again. */
function resetRestarts(record: ProcessRecord): void {
  record.restarts = record.heals = 0;
}
