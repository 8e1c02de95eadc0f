import type { Settings } from "../../../core/config/settings.js";
import type { HealthBand } from "../../../core/engine/agent/scorecard.js";
import { Engine } from "../../../core/engine/engine.js";
import { compileRules, type Rules } from "../../../core/engine/rules.js";
import type { SavedState } from "../../../core/engine/state/saved-state.js";
import type { JsonObject } from "../../../core/events/json.js";
import { formatTime } from "../../../core/events/time.js";
import { toJson } from "../../../core/events/to-json.js";
import { leftToServer } from "../../../guard/monitor/server-link.js";
import type { ProcessSetup } from "../../../supervise/backend.js";
import type { ProcessHost } from "../../../supervise/host.js";
import { ProcessError } from "../../../supervise/process-error.js";
import { changed, type Firing, type ProcessChange, type ProcessRecord } from "../../../supervise/process-record.js";
import type { QueuedTrigger } from "../../../supervise/queued-trigger.js";
import { RunGuard } from "../../../supervise/work/run-guard.js";
import type { StoreTransaction } from "../../store/store.js";
import type { Fleet } from "../fleet.js";
import { FleetError } from "../fleet-error.js";
import type { LockedAgent } from "../locked-agent.js";
import { enqueue, processIn, type StoredProcess } from "./stored-process.js";

/** Events that may wait for a store that is down. */
const MAX_UNSAVED_EVENTS = 10_000;

export function processLease(name: string): string {
  return `process ${name}`;
}

/**
 * Keeps a process in a fleet's store, for as long as this replica is its owner. The fleet's engine decides anomalies,
 * pauses and notifications; the guard starts as a copy of it, and follows its pauses and its config.
 */
export class StoredHost implements ProcessHost {
  readonly guard: RunGuard;
  /** Is called when a write is refused, since the process has another owner or has been deleted. */
  onDeposed: () => void = () => {};
  private rules: Rules;
  private readonly name: string;
  private readonly unsaved: JsonObject[] = [];
  /** Finished triggers, by id. Each is committed with its run's end, or a crash in between would run it again. */
  private readonly unsavedEnds = new Map<string, ProcessChange>();
  private readonly eventIdPrefix = crypto.randomUUID();
  private eventCount = 0;
  private writing: Promise<unknown> = Promise.resolve();
  private isSaveDue = false;
  private isClosed = false;

  /** Writes this replica into the record as the owner, which shuts out the one before. Gives nothing without the lease. */
  static async claim(
    fleet: Fleet,
    process: StoredProcess,
    emit: ProcessSetup["emit"],
  ): Promise<StoredHost | undefined> {
    const { name } = process;
    const { holder } = fleet.leases;
    const state = await fleet.edit(name, [], async (agent, transaction) => {
      if (!(await transaction.holdsLease(holder, processLease(name)))) return undefined;
      agent.process = { ...processIn(agent), owner: holder };
      return structuredClone(agent.engine.save());
    });
    if (state === undefined) return undefined;
    const host = new StoredHost(fleet, process, state, emit);
    // The previous owner's open runs are ended. Their triggers are still queued, so they will run again.
    const ending = { type: "run_end", status: "cancelled", error: "The server went down.", willRetry: true };
    for (const { id: run } of host.guard.engine.view.openRuns()) host.guard.recorder.record({ ...ending, run });
    await host.save({}).catch(async (error) => {
      await host.close();
      throw error;
    });
    return host;
  }

  private constructor(
    private readonly fleet: Fleet,
    private readonly process: StoredProcess,
    state: SavedState,
    emit: ProcessSetup["emit"],
  ) {
    const { name, stored } = process;
    this.name = name;
    this.rules = fleet.rules.for(name, stored.overrides);
    const logger = { warn: (): void => {}, error: (message: string) => fleet.log.error({ agent: name }, message) };
    const copy = new Engine(name, this.guardRules(), { saved: state });
    this.guard = new RunGuard(copy, logger, fleet.now, (sealed) => this.keep(sealed));
    for (const type of ["finding", "fault"]) this.guard.recorder.announcer.on(type, (data: object) => emit(type, data));
  }

  get record(): ProcessRecord {
    return this.process.record;
  }

  get band(): HealthBand {
    return this.process.band;
  }

  get settings(): Settings {
    return this.rules.settings;
  }

  enqueue(trigger: QueuedTrigger["trigger"], firing?: Firing): Promise<boolean> {
    return this.write((agent, transaction) => enqueue(agent, transaction, trigger, firing));
  }

  async next(except: readonly string[]): Promise<QueuedTrigger | undefined> {
    const queued = await this.fleet.store.nextTrigger(this.name, except);
    // The record is read again, so that a pause or a takeover by another replica holds before the trigger runs.
    if (queued) await this.process.refresh();
    return queued;
  }

  save(change: ProcessChange): Promise<void> {
    const { transition, done, again } = change;
    if (done !== undefined) this.unsavedEnds.set(done, change);
    return this.write(async (agent, transaction) => {
      if (done === undefined) agent.process = changed(processIn(agent), change);
      if (again) await transaction.saveTrigger(again);
      if (transition === undefined) return;
      const { notice, ...step } = transition;
      agent.changes.journal("state", toJson(step) as JsonObject);
      const data = { agent: this.name, time: formatTime(this.fleet.now()), reason: transition.reason };
      if (notice) agent.changes.announce(notice, data);
    });
  }

  pause(reason: string): Promise<void> {
    return this.write((agent) => agent.command({ command: "pause", time: this.fleet.now(), reason }));
  }

  resume(): Promise<void> {
    return this.write((agent) => agent.command({ command: "resume", time: this.fleet.now() }));
  }

  async flush(): Promise<void> {
    await this.writing;
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.flush();
  }

  /** Gives the guard the pause and the config that the record has now. */
  follow(): void {
    const { recorder, pauseReason } = this.guard;
    const { reading, overrides } = this.process.stored;
    const { pauseReason: reason } = reading;
    if (reason !== undefined && pauseReason === undefined)
      recorder.apply((time) => ({ command: "pause", time, reason }));
    if (reason === undefined && pauseReason !== undefined) recorder.apply((time) => ({ command: "resume", time }));
    const rules = this.fleet.rules.for(this.name, overrides);
    if (rules === this.rules) return;
    this.rules = rules;
    recorder.apply((time) => ({ command: "configure", time, rules: this.guardRules() }));
  }

  private guardRules(): Rules {
    return compileRules(leftToServer(this.rules.settings), this.fleet.rules.detectors);
  }

  private keep(sealed: JsonObject): void {
    if (this.isClosed) return;
    if (this.unsaved.length < MAX_UNSAVED_EVENTS || sealed.type === "run_end") {
      // With an id, it is stored once however often it is sent.
      this.unsaved.push({ id: `${this.eventIdPrefix}-${this.eventCount++}`, ...sealed, agent: this.name });
    } else this.guard.fault(`${MAX_UNSAVED_EVENTS} events are waiting for the store, so later ones are dropped`);
    if (this.isSaveDue) return;
    this.isSaveDue = true;
    // The save waits a turn, so that a run which is ending can store its events together with its trigger's end.
    setImmediate(async () => {
      await this.writing;
      this.isSaveDue = false;
      if (this.isClosed || this.unsaved.length === 0) return;
      await this.save({}).catch((error) => {
        if (!(error instanceof ProcessError)) this.guard.fault("events cannot be stored just now", error);
      });
    });
  }

  /** One transaction at a time, each with the events and ends so far. If it fails, they wait for the next. */
  private write<Result>(
    job: (agent: LockedAgent, transaction: StoreTransaction) => Promise<Result> | Result,
  ): Promise<Result> {
    const written = this.writing.then(async () => {
      // A trigger ends in the same turn as its run, and waiting for that turn puts both in one transaction.
      await new Promise((resolve) => setImmediate(resolve));
      const events = [...this.unsaved];
      const ends = [...this.unsavedEnds];
      const result = await this.fleet
        .edit(this.name, events, async (agent, transaction) => {
          if (agent.process?.owner !== this.fleet.leases.holder) return this.stepDown();
          for (const [id, end] of ends) {
            // A commit whose answer was lost is tried again, and must not count twice.
            if (await transaction.deleteTrigger(this.name, id)) agent.process = changed(processIn(agent), end);
          }
          return job(agent, transaction);
        })
        .catch((error) => (error instanceof FleetError ? this.stepDown() : Promise.reject(error)));
      this.unsaved.splice(0, events.length);
      for (const [id] of ends) this.unsavedEnds.delete(id);
      return result;
    });
    this.writing = written.catch(() => {});
    return written;
  }

  private stepDown(): never {
    this.onDeposed();
    throw new ProcessError("unavailable", `This replica no longer runs "${this.name}". Try again.`);
  }
}
