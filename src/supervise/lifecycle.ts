import { counted, excerpt } from "../core/events/excerpt.js";
import { messageOf } from "../core/events/printable.js";
import { maskSecrets } from "../core/events/secrets/secrets.js";
import type { ProcessState } from "../guard/client/api.js";
import { allowMove, allowTrigger, hasStarted, queueIsFull } from "./allowed-moves.js";
import type { Ending } from "./attempt.js";
import type { CheckedProcess, Handler, Trigger } from "./definition/definition.js";
import { Dispatcher } from "./dispatcher.js";
import type { ProcessHost } from "./host.js";
import type { Charge, ProcessMoves } from "./keeper.js";
import type { ProcessStatus } from "./process.js";
import { ProcessError } from "./process-error.js";
import { type Move, type Phase, type ProcessRecord, stateOf, statusOf } from "./process-record.js";
import { readTrigger } from "./read-trigger.js";
import { type Recovery, recoveryFor } from "./recovery.js";
import { startSchedules } from "./schedules.js";
import { after } from "./timing.js";

/** One process's states and the moves between them. Moves take turns. */
export class Lifecycle implements ProcessMoves {
  private dispatcher: Dispatcher | undefined;
  private stopSchedules: (() => void) | undefined;
  private callOffRecovery: (() => void) | undefined;
  private turn: Promise<unknown> = Promise.resolve();
  private closing: Promise<void> | undefined;
  private isAbandoned = false;
  /** The host failed in the middle of a move. */
  private hasTripped = false;
  private readonly process: CheckedProcess;

  constructor(
    private readonly charge: Charge,
    private readonly host: ProcessHost,
  ) {
    this.process = charge.definition;
  }

  status(): ProcessStatus {
    const { record, guard, band } = this.host;
    return statusOf(this.process.name, record, guard.pauseReason, band);
  }

  /** Goes on as its record says: one that a person stopped, or that failed, stays so. */
  takeUp(startIfNew: boolean): Promise<void> {
    return this.inTurn(async () => {
      const { phase } = this.host.record;
      if (phase === "starting" || (phase === "created" && startIfNew))
        await this.bringUp({ notice: "process.started" });
      else if (phase === "stopping") await this.bringDown();
      else if (phase === "running" && this.dispatcher) this.judgeFailures();
      else if (phase === "running") this.begin(await this.prepareOrFail());
      this.review();
    });
  }

  /** Runs what was queued or resumed from elsewhere, and finishes a move in which the host failed. */
  catchUp(): void {
    if (this.host.record.queued > 0) this.dispatcher?.wake();
    if (!this.hasTripped || this.isClosed) return;
    this.hasTripped = false;
    this.takeUp(false).catch((error) => this.host.guard.fault("a change of state failed", error));
  }

  start(): Promise<void> {
    return this.inTurn(async () => {
      allowMove(this.process.name, this.state, "start");
      await this.bringUp({ notice: "process.started" }, afresh);
    });
  }

  stop(ifStarted = false): Promise<void> {
    return this.inTurn(async () => {
      if (ifStarted && !hasStarted(this.state)) return;
      allowMove(this.process.name, this.state, "stop");
      await this.move("stopping");
      await this.bringDown();
    });
  }

  restart(): Promise<void> {
    return this.inTurn(() => this.bringUp({ notice: "process.restarted", reason: "restarted by a person" }, afresh));
  }

  suspend(reason: string): Promise<void> {
    return this.inTurn(async () => {
      allowMove(this.process.name, this.state, "suspend");
      await this.host.pause(reason);
    });
  }

  resume(): Promise<void> {
    return this.inTurn(async () => {
      allowMove(this.process.name, this.state, "resume");
      await this.host.resume();
      this.dispatcher?.wake();
    });
  }

  async inject(input: unknown, defaultType: string): Promise<string> {
    const trigger = readTrigger(input, defaultType);
    const { name } = this.process;
    allowTrigger(name, this.isClosed ? "stopped" : this.state);
    if (!(await this.host.enqueue(trigger))) {
      const refusal = queueIsFull(name);
      this.host.guard.fault(refusal.message);
      throw refusal;
    }
    this.dispatcher?.wake();
    return trigger.trigger_id;
  }

  async idle(): Promise<void> {
    await this.dispatcher?.idle();
    await this.turn;
  }

  /** Ends the work and leaves the record as it is, so that a later server takes it up. */
  close(): Promise<void> {
    this.closing ??= this.inTurn(async () => {
      await this.windDown();
      await this.host.close();
    });
    return this.closing;
  }

  /** Cancels the runs at once, since another replica may be about to take over. Their ends are saved if they still can be. */
  async abandon(): Promise<void> {
    this.isAbandoned = true;
    this.stopSchedules?.();
    await this.dispatcher?.cutShort();
    await this.close();
  }

  /** Plans a restart, if its state calls for one. */
  review(): void {
    const planned = this.isClosed || this.callOffRecovery ? undefined : recoveryFor(this.process, this.host);
    if (planned) this.callOffRecovery = after(planned.seconds, () => this.byItself(() => this.recover(planned)));
  }

  private get state(): ProcessState {
    return this.status().state;
  }

  private get isClosed(): boolean {
    return this.closing !== undefined;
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

  private async bringDown(): Promise<void> {
    await this.windDown();
    await this.move("stopped", { notice: "process.stopped" });
    await this.host.flush();
  }

  private async prepareOrFail(): Promise<Handler> {
    try {
      return await this.charge.prepare();
    } catch (error) {
      await this.fail(`it cannot start: ${messageOf(error)}`);
      throw error;
    }
  }

  private begin(handler: Handler): void {
    if (this.isAbandoned) return;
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
    await this.dispatcher?.halt(this.charge.stopTimeout);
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

  private inTurn(move: () => Promise<void>): Promise<void> {
    if (this.isClosed) {
      return Promise.reject(new ProcessError("conflict", `The process "${this.process.name}" has been shut down.`));
    }
    const moved = this.turn.then(move);
    this.turn = moved.catch((error) => {
      this.hasTripped ||= !(error instanceof ProcessError);
    });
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
