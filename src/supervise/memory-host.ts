import { ConfigError } from "../core/config/config-error.js";
import { type CheckedConfig, configWarnings, parseConfig, settingsFor } from "../core/config/parse-config.js";
import type { Settings } from "../core/config/settings.js";
import type { Detector } from "../core/detectors/detector.js";
import type { HealthBand, Scorecard } from "../core/engine/agent/scorecard.js";
import { noEffects } from "../core/engine/effects.js";
import { Engine } from "../core/engine/engine.js";
import type { Attribution, Incident, IncidentAct } from "../core/engine/incidents/incident.js";
import type { SilenceRequest } from "../core/engine/incidents/silence-request.js";
import type { Silence } from "../core/engine/incidents/silences.js";
import type { Notice } from "../core/engine/notice.js";
import { compileRules, type Rules } from "../core/engine/rules.js";
import type { Finding } from "../core/events/finding.js";
import type { JsonObject } from "../core/events/json.js";
import { formatTime } from "../core/events/time.js";
import { toJson } from "../core/events/to-json.js";
import type { JournalEntry } from "../guard/client/api.js";
import type { JournalQuery } from "../guard/client/queries.js";
import type { Logger } from "../guard/monitor/announcer.js";
import { actOnIncident, endSilence, startSilence } from "../guard/monitor/incident-acts.js";
import { startTicker } from "../guard/monitor/ticker.js";
import type { ProcessHealth } from "./backend.js";
import type { CheckedProcess } from "./definition/definition.js";
import { ineffectiveSettings } from "./definition/ineffective-settings.js";
import type { ProcessHost } from "./host.js";
import { DEFAULT_JOURNAL_LIMIT, type JournalSource, journalEntry, typesFor } from "./journal.js";
import { RUNTIME_EVENTS } from "./process.js";
import { admit, changed, type Firing, newRecord, type ProcessChange, type ProcessRecord } from "./process-record.js";
import type { QueuedTrigger } from "./queued-trigger.js";
import { RunGuard } from "./work/run-guard.js";

export interface MemoryHostOptions {
  detectors: readonly Detector[];
  logger: Logger | null;
  now: () => number;
}

const MAX_JOURNAL_ENTRIES = 1000;

/** Keeps a process in memory alone. Its guard's engine also decides anomalies, pauses and notifications. */
export class MemoryHost implements ProcessHost, ProcessHealth {
  readonly guard: RunGuard;
  record: ProcessRecord;
  private config: CheckedConfig;
  private readonly queue = new Map<string, QueuedTrigger>();
  private readonly entries: JournalSource[] = [];
  private readonly stopTicker: () => void;

  constructor(
    process: CheckedProcess,
    emit: (type: string, data: object) => void,
    private readonly options: MemoryHostOptions,
  ) {
    const { name, config, journal } = process;
    if (journal.backend === "store") {
      const message = "cannot be store without a server; pass the runtime to startServer, or use memory";
      throw new ConfigError([{ path: ["journal", "backend"], message }]);
    }
    this.config = config;
    this.record = newRecord(journal.level);
    this.guard = new RunGuard(new Engine(name, this.compile()), options.logger, options.now, (data, time) =>
      this.keep({ type: String(data.type), run: data.run as string | undefined, time, data }),
    );
    const { recorder } = this.guard;
    const { announcer } = recorder;
    announcer.on("process.suspended", ({ reason }: { reason: string }) => this.note("pause", { reason }));
    announcer.on("process.resumed", () => this.note("resume", {}));
    for (const type of RUNTIME_EVENTS) announcer.on(type, (data: object) => emit(type, data));
    const warnings = [...configWarnings(config), ...ineffectiveSettings(process, false)];
    for (const warning of warnings) announcer.logOnce("warn", warning);
    recorder.apply((time) => ({ command: "watch", time }));
    this.stopTicker = startTicker(this);
  }

  get band(): HealthBand {
    return this.guard.engine.view.band;
  }

  get settings(): Settings {
    return this.guard.settings;
  }

  tick(): void {
    this.guard.recorder.apply((time) => ({ command: "tick", time }));
  }

  async enqueue(trigger: QueuedTrigger["trigger"], firing?: Firing): Promise<boolean> {
    const queued = { agent: this.guard.engine.agent, id: crypto.randomUUID(), attempts: 0, trigger };
    const { record, deadLetter } = admit(this.record, queued, this.guard.settings, firing);
    this.record = record;
    if (deadLetter) this.note("dead_letter", deadLetter);
    else this.queue.set(queued.id, queued);
    return deadLetter === undefined;
  }

  async next(except: readonly string[]): Promise<QueuedTrigger | undefined> {
    for (const queued of this.queue.values()) if (!except.includes(queued.id)) return structuredClone(queued);
    return undefined;
  }

  async save(change: ProcessChange): Promise<void> {
    const { transition, done, again } = change;
    this.record = changed(this.record, change);
    if (done !== undefined) this.queue.delete(done);
    if (again) this.queue.set(again.id, again);
    if (transition === undefined) return;
    const { notice: type, ...step } = transition;
    this.note("state", step);
    if (type === undefined) return;
    const { engine, recorder, settings } = this.guard;
    const data = { agent: engine.agent, time: formatTime(this.options.now()), reason: transition.reason };
    // No engine makes these notices, but they travel like its own.
    recorder.announcer.announce({ ...noEffects(), notices: [{ type, data } as unknown as Notice] }, settings.health);
    if (type === "process.failed") recorder.announcer.logOnce("error", `failed (${transition.reason})`);
  }

  async pause(reason: string): Promise<void> {
    this.guard.recorder.apply((time) => ({ command: "pause", time, reason }));
  }

  async resume(): Promise<void> {
    this.guard.recorder.apply((time) => ({ command: "resume", time }));
  }

  async configure(change: unknown): Promise<void> {
    this.config = parseConfig(change, this.options.detectors, this.config);
    // The values may hold secrets, such as a webhook's URL.
    this.note("configure", { blocks: Object.keys(change ?? {}) });
    this.guard.recorder.apply((time) => ({ command: "configure", time, rules: this.compile() }));
  }

  async anomalies(): Promise<Finding[]> {
    return this.guard.engine.view.anomalies();
  }

  async clearAnomalies(): Promise<number> {
    const cleared = this.guard.engine.view.anomalies().length;
    this.guard.recorder.apply((time) => ({ command: "clear", time }));
    this.note("clear", { cleared });
    return cleared;
  }

  async incidents(): Promise<Incident[]> {
    return this.guard.engine.view.incidents();
  }

  async actOnIncident(action: IncidentAct, incident: string, attribution: Attribution): Promise<void> {
    const { title } = actOnIncident(this.guard.recorder, action, incident, attribution);
    this.note("incident", { action, incident, title, ...attribution });
  }

  async silence(request: Omit<SilenceRequest, "agent">): Promise<Silence> {
    const silence = startSilence(this.guard.recorder, request, this.options.detectors);
    this.note("silence", { action: "start", silence });
    return silence;
  }

  async endSilence(id: string): Promise<void> {
    const silence = endSilence(this.guard.recorder, id);
    if (silence === undefined) throw new RangeError(`There is no silence "${id}" in force.`);
    this.note("silence", { action: "end", silence });
  }

  async scorecard(): Promise<Scorecard> {
    return this.guard.engine.view.reading(this.options.now()).scorecard;
  }

  async journal(query: JournalQuery = {}): Promise<JournalEntry[]> {
    const types = typesFor(query, this.record.journalLevel);
    const found = this.entries.filter(({ type }) => types?.includes(type) ?? true);
    return found.slice(Math.max(0, found.length - (query.limit ?? DEFAULT_JOURNAL_LIMIT))).map(journalEntry);
  }

  flush(): Promise<void> {
    return this.guard.recorder.announcer.flush();
  }

  async close(): Promise<void> {
    this.stopTicker();
    await this.flush();
  }

  private compile(): Rules {
    return compileRules(settingsFor(this.config), this.options.detectors);
  }

  private note(command: string, data: object): void {
    this.keep({ type: `telltale.${command}`, time: this.options.now(), data: toJson(data) as JsonObject });
  }

  private keep(entry: JournalSource): void {
    if (typesFor({}, this.record.journalLevel)?.includes(entry.type) === false) return;
    if (this.entries.push(entry) > MAX_JOURNAL_ENTRIES) this.entries.shift();
  }
}
