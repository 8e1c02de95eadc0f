import type { ProcessState } from "../client/api.js";
import { counted, excerpt } from "../events/excerpt.js";
import { messageOf } from "../events/printable.js";
import { maskSecrets } from "../events/secrets.js";
import type { Ending } from "./attempt.js";
import type { CheckedProcess, Handler, Trigger } from "./definition.js";
import { Dispatcher } from "./dispatcher.js";
import type { ProcessHost } from "./host.js";
import { ProcessError } from "./process-error.js";
import { MAX_QUEUED, type Move, type Phase, type ProcessRecord, stateOf } from "./process-record.js";
import { readTrigger } from "./read-trigger.js";
import { type Recovery, recoveryFor } from "./recovery.js";
import { startSchedules } from "./schedules.js";
import { after } from "./timing.js";

/** One process's states and the moves between them. Moves take turns. */
export class Lifecycle {
  private dispatcher: Dispatcher | undefined;
  private stopSchedules: (() => void) | undefined;
  private callOffRecovery: (() => void) | undefined;
  private turn: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(
    private readonly process: CheckedProcess,
    readonly host: ProcessHost,
    private readonly prepare: () => Promise<Handler>,
    /** In seconds. */
    private readonly stopTimeout: number,
  ) {}

  get state(): ProcessState {
    return stateOf(this.host.record.phase, this.host.guard.pauseReason !== undefined);
  }

  /** Goes on as its record says: one that a person stopped, or that failed, stays so. */
  takeUp(): Promise<void> {
    return this.inTurn(async () => {
      const { phase } = this.host.record;
      if (phase === "created" || phase === "starting") await this.bringUp({ notice: "process.started" });
      else if (phase === "stopping") await this.move("stopped", { notice: "process.stopped" });
      else if (phase === "running" && this.dispatcher === undefined) this.begin(await this.prepareOrFail());
      this.review();
    });
  }

  start(): Promise<void> {
    return this.inTurn(async () => {
      this.allow("starting", ["created", "stopped", "failed"]);
      await this.bringUp({ notice: "process.started" }, afresh);
    });
  }

  /** With `ifStarted`, it is no error that it has not started, or has stopped. */
  stop(ifStarted = false): Promise<void> {
    return this.inTurn(async () => {
      if (ifStarted && (this.state === "created" || this.state === "stopped")) return;
      this.allow("stopping", ["starting", "running", "suspended", "stopping", "failed"]);
      await this.move("stopping");
      await this.windDown();
      await this.move("stopped", { notice: "process.stopped" });
      await this.host.flush();
    });
  }

  restart(): Promise<void> {
    return this.inTurn(() => this.bringUp({ notice: "process.restarted", reason: "restarted by a person" }, afresh));
  }

  suspend(reason: string): Promise<void> {
    return this.inTurn(async () => {
      this.allow("suspended", ["running", "suspended"]);
      await this.host.pause(reason);
    });
  }

  resume(): Promise<void> {
    return this.inTurn(async () => {
      this.allow("running", ["suspended", "running"]);
      await this.host.resume();
      this.dispatcher?.wake();
    });
  }

  async inject(input: unknown, defaultType: string): Promise<string> {
    const trigger = readTrigger(input, defaultType);
    const { name } = this.process;
    if (this.isClosed || this.state === "stopping" || this.state === "stopped") {
      throw new ProcessError("conflict", `The process "${name}" is stopped, so it takes no triggers. Start it first.`);
    }
    if (!(await this.host.enqueue(trigger))) {
      const message = `The queue of "${name}" already holds ${MAX_QUEUED} triggers, so this one is kept only as a dead letter.`;
      this.host.guard.fault(message);
      throw new ProcessError("queue_full", message);
    }
    this.dispatcher?.wake();
    return trigger.trigger_id;
  }

  async idle(): Promise<void> {
    await this.dispatcher?.idle();
    await this.turn;
  }

  /** Ends the work and leaves the record as it is, so that a later server takes it up. */
  close(forget: boolean): Promise<void> {
    const closing = this.inTurn(async () => {
      await this.windDown();
      await this.host.close(forget);
    });
    this.isClosed = true;
    return closing;
  }

  /** Plans a restart, if its state calls for one. */
  review(): void {
    const planned = this.isClosed || this.callOffRecovery ? undefined : recoveryFor(this.process, this.host);
    if (planned) this.callOffRecovery = after(planned.seconds, () => this.byItself(() => this.recover(planned)));
  }

  private async recover(planned: Recovery): Promise<void> {
    this.callOffRecovery = undefined;
    // It may have been paused, or have got better, while it waited.
    const { counter, reason } = recoveryFor(this.process, this.host) ?? {};
    if (counter !== planned.counter) return this.review();
    await this.bringUp({ notice: "process.restarted", reason }, (record) => record[counter]++);
  }

  private async bringUp(
    arrival: Pick<Move, "notice" | "reason">,
    edit?: (record: ProcessRecord) => void,
  ): Promise<void> {
    await this.move("starting", {}, edit);
    await this.windDown();
    const handler = await this.prepareOrFail();
    await this.move("running", arrival, (record) => {
      record.consecutiveFailures = 0;
    });
    this.begin(handler);
  }

  private async prepareOrFail(): Promise<Handler> {
    try {
      return await this.prepare();
    } catch (error) {
      await this.fail(`it cannot start: ${messageOf(error)}`);
      throw error;
    }
  }

  private begin(handler: Handler): void {
    const { process, host } = this;
    this.dispatcher = new Dispatcher(process, host, handler, (ending) => this.afterRun(ending));
    this.stopSchedules = startSchedules(process.triggers, (trigger: Trigger) => {
      this.inject(trigger, "cron").catch((error) => host.guard.fault("a scheduled trigger was refused", error));
    });
    this.dispatcher.wake();
    this.judgeFailures();
  }

  private async windDown(): Promise<void> {
    this.stopSchedules?.();
    await this.dispatcher?.halt(this.stopTimeout);
    this.callOffRecovery?.();
    this.stopSchedules = this.callOffRecovery = this.dispatcher = undefined;
  }

  private afterRun(ending: Ending): void {
    const { host } = this;
    if (host.band === "healthy" && host.record.heals > 0) {
      this.byItself(() => host.save({ edit: (record) => Object.assign(record, { heals: 0 }) }));
    }
    if (ending.kind !== "failed" && ending.kind !== "stopped") return;
    if (!this.judgeFailures(ending.error)) this.review();
  }

  /** Gives whether there have been too many. */
  private judgeFailures(error?: string): boolean {
    const areTooMany = (): boolean => this.host.record.consecutiveFailures >= this.process.maxConsecutiveFailures;
    if (!areTooMany()) return false;
    this.byItself(async () => {
      const { phase, consecutiveFailures } = this.host.record;
      if (phase !== "running" || !areTooMany()) return;
      const last = error === undefined || this.host.guard.settings.capture === "none" ? "" : `; the last: ${error}`;
      await this.fail(`${counted(consecutiveFailures, "run")} failed in a row${last}`);
    });
    return true;
  }

  private async fail(reason: string): Promise<void> {
    await this.move("failed", { notice: "process.failed", reason: excerpt(maskSecrets(reason), 500) });
    this.stopSchedules?.();
    this.callOffRecovery?.();
    this.stopSchedules = this.callOffRecovery = undefined;
    this.review();
  }

  private move(phase: Phase, told: Partial<Move> = {}, edit?: (record: ProcessRecord) => void): Promise<void> {
    return this.host.save({
      move: { from: this.state, to: stateOf(phase, this.host.guard.pauseReason !== undefined), ...told },
      edit(record): void {
        edit?.(record);
        Object.assign(record, { phase, reason: phase === "failed" ? told.reason : undefined });
      },
    });
  }

  private allow(to: ProcessState, from: ProcessState[]): void {
    if (from.includes(this.state)) return;
    const message = `The process "${this.process.name}" cannot go from ${this.state} to ${to}.`;
    throw new ProcessError("illegal_transition", message);
  }

  private inTurn(move: () => Promise<void>): Promise<void> {
    if (this.isClosed) {
      return Promise.reject(new ProcessError("conflict", `The process "${this.process.name}" has been shut down.`));
    }
    const moved = this.turn.then(move);
    this.turn = moved.catch(() => {});
    return moved;
  }

  private byItself(move: () => Promise<void>): void {
    if (!this.isClosed) this.inTurn(move).catch((error) => this.host.guard.fault("a change of state failed", error));
  }
}

/** A person's start gives the automatic restarts their full count again. */
function afresh(record: ProcessRecord): void {
  record.restarts = record.heals = 0;
}
