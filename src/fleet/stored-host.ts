import type { JournalEntry } from "../client/api.js";
import { configWarnings } from "../config/parse-config.js";
import type { Settings } from "../config/settings.js";
import { Engine } from "../engine/engine.js";
import { compileRules, type Rules } from "../engine/rules.js";
import type { HealthBand, Scorecard } from "../engine/scorecard.js";
import { openSnapshot } from "../engine/snapshot.js";
import type { Finding } from "../events/finding.js";
import type { JsonObject } from "../events/json.js";
import { formatTime } from "../events/time.js";
import { toJson } from "../events/to-json.js";
import { leftToServer } from "../monitor/server-link.js";
import type { CheckedProcess } from "../runtime/definition.js";
import type { ProcessHost } from "../runtime/host.js";
import { idleSettings } from "../runtime/idle-settings.js";
import type { JournalQuery } from "../runtime/journal.js";
import { admit, changed, newRecord, type ProcessChange, type ProcessRecord } from "../runtime/process-record.js";
import { RunGuard } from "../runtime/run-guard.js";
import type { AgentRecord, QueuedTrigger } from "../store/records.js";
import type { StoreTransaction } from "../store/store.js";
import { notesOf } from "./agent-notes.js";
import type { Fleet } from "./fleet.js";
import { noSuchAgent } from "./fleet-error.js";
import type { LockedAgent } from "./locked-agent.js";
import { FleetViews } from "./views.js";

type Emit = (type: string, data: object) => void;

/** Events that may wait for a store that is down. */
const MAX_UNSAVED_EVENTS = 10_000;

/**
 * Keeps a process in a fleet's store. The fleet's engine decides anomalies, pauses and notifications;
 * the guard starts as a copy of it, and follows its pauses and its config.
 */
export class StoredHost implements ProcessHost {
  readonly guard: RunGuard;
  record: ProcessRecord;
  band: HealthBand = "healthy";
  private rules: Rules;
  private readonly name: string;
  private readonly unsaved: JsonObject[] = [];
  private writing: Promise<unknown> = Promise.resolve();
  private isSaveDue = false;
  private isClosed = false;
  private readonly subscriptions: (() => void)[];

  static async open(fleet: Fleet, process: CheckedProcess, emit: Emit): Promise<StoredHost> {
    const { name, config, journal } = process;
    fleet.rules.define(name, config);
    await fleet.watch(name);
    const agent = await fleet.edit(name, [], (locked) => {
      locked.process = { ...(locked.process ?? newRecord(journal.level)), journalLevel: journal.level };
      return locked;
    });
    const host = new StoredHost(fleet, agent, emit);
    const warnings = [...configWarnings(config), ...idleSettings(process, host.settings, true)];
    for (const warning of warnings) fleet.log.warn({ agent: name }, warning);
    // Their triggers are still queued, and run again.
    const ending = { type: "run_end", status: "cancelled", error: "The server went down.", willRetry: true };
    for (const run of [...host.guard.engine.runs.state.open.keys()]) host.guard.recorder.record({ ...ending, run });
    await host.save({});
    return host;
  }

  private constructor(
    private readonly fleet: Fleet,
    { engine, process }: LockedAgent,
    emit: Emit,
  ) {
    const { agent: name } = engine;
    this.name = name;
    this.record = process as ProcessRecord;
    this.rules = engine.runs.rules;
    const copy = new Engine(name, this.guardRules(), openSnapshot(engine.snapshot()).state);
    const logger = { warn: (): void => {}, error: (message: string) => fleet.log.error({ agent: name }, message) };
    this.guard = new RunGuard(copy, logger, fleet.now, (sealed) => this.keep(sealed));
    this.subscriptions = [
      fleet.onSave((record) => record.name === name && this.follow(record)),
      fleet.onNotice(({ type, agent, data }) => agent === name && emit(type, data as object)),
      ...["finding", "fault"].map((type) => this.guard.recorder.announcer.on(type, (data: object) => emit(type, data))),
    ];
  }

  get settings(): Settings {
    return this.rules.settings;
  }

  enqueue(trigger: QueuedTrigger["trigger"]): Promise<boolean> {
    return this.write(async (agent, transaction) => {
      const { record, deadLetter } = admit(agent.process ?? this.record, trigger, this.settings);
      agent.process = record;
      if (deadLetter) agent.changes.journal("dead_letter", deadLetter);
      else await transaction.saveTrigger({ agent: this.name, id: crypto.randomUUID(), attempts: 0, trigger });
      return deadLetter === undefined;
    });
  }

  next(except: readonly string[]): Promise<QueuedTrigger | undefined> {
    return this.fleet.store.nextTrigger(this.name, except);
  }

  save(change: ProcessChange): Promise<void> {
    return this.write(async (agent, transaction) => {
      const { move, done, again } = change;
      agent.process = changed(agent.process ?? this.record, change);
      if (done !== undefined) await transaction.deleteTrigger(this.name, done);
      if (again) await transaction.saveTrigger(again);
      if (move === undefined) return;
      const { notice, ...step } = move;
      agent.changes.journal("state", toJson(step) as JsonObject);
      const data = { agent: this.name, time: formatTime(this.fleet.now()), reason: move.reason };
      if (notice) agent.changes.announce(notice, data);
    });
  }

  pause(reason: string): Promise<void> {
    return this.write((agent) => agent.command({ command: "pause", time: this.fleet.now(), reason }));
  }

  resume(): Promise<void> {
    return this.write((agent) => agent.command({ command: "resume", time: this.fleet.now() }));
  }

  configure(change: unknown): Promise<void> {
    return this.fleet.configure(this.name, change);
  }

  async anomalies(): Promise<Finding[]> {
    const snapshot = await this.fleet.store.getSnapshot(this.name);
    if (snapshot === undefined) throw noSuchAgent(this.name);
    return openSnapshot(snapshot).state.agent.anomalies.list;
  }

  clearAnomalies(): Promise<number> {
    return this.fleet.clearAnomalies(this.name);
  }

  scorecard(): Promise<Scorecard> {
    return new FleetViews(this.fleet).scorecard(this.name);
  }

  journal(query: JournalQuery): Promise<JournalEntry[]> {
    return new FleetViews(this.fleet).journal(this.name, query);
  }

  async flush(): Promise<void> {
    await this.writing;
  }

  async close(forget: boolean): Promise<void> {
    this.isClosed = true;
    await this.writing;
    for (const unsubscribe of this.subscriptions) unsubscribe();
    if (!forget) return;
    this.fleet.rules.undefine(this.name);
    await this.fleet.remove(this.name);
  }

  private guardRules(): Rules {
    return compileRules(leftToServer(this.rules.settings), this.fleet.rules.detectors);
  }

  private follow(stored: AgentRecord): void {
    const { recorder, pauseReason } = this.guard;
    const { pauseReason: reason, scorecard } = stored.reading;
    this.record = notesOf(stored).process ?? this.record;
    this.band = this.settings.healthScorecard.enabled ? scorecard.status : "healthy";
    if (reason !== undefined && pauseReason === undefined)
      recorder.apply((time) => ({ command: "pause", time, reason }));
    if (reason === undefined && pauseReason !== undefined) recorder.apply((time) => ({ command: "resume", time }));
    const rules = this.fleet.rules.for(this.name, stored.overrides);
    if (rules === this.rules) return;
    this.rules = rules;
    recorder.apply((time) => ({ command: "configure", time, rules: this.guardRules() }));
  }

  private keep(sealed: JsonObject): void {
    if (this.isClosed) return;
    if (this.unsaved.length < MAX_UNSAVED_EVENTS || sealed.type === "run_end") this.unsaved.push(sealed);
    else this.guard.fault(`${MAX_UNSAVED_EVENTS} events are waiting for the store, so later ones are dropped`);
    if (this.isSaveDue) return;
    this.isSaveDue = true;
    // By then, a run that has ended has taken its events along with its own change.
    setImmediate(async () => {
      await this.writing;
      this.isSaveDue = false;
      if (this.isClosed || this.unsaved.length === 0) return;
      await this.save({}).catch((error) => this.guard.fault("events cannot be stored just now", error));
    });
  }

  /** One transaction at a time, each with the events so far. If it fails, they wait for the next. */
  private write<Result>(
    job: (agent: LockedAgent, transaction: StoreTransaction) => Promise<Result> | Result,
  ): Promise<Result> {
    const written = this.writing.then(async () => {
      const events = this.unsaved.map((event) => ({ ...event, agent: this.name }));
      const result = await this.fleet.edit(this.name, events, job);
      this.unsaved.splice(0, events.length);
      return result;
    });
    this.writing = written.catch(() => {});
    return written;
  }
}
