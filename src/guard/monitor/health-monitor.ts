import {
  type CheckedConfig,
  changeConfig,
  configWarnings,
  parseConfig,
  settingsFor,
} from "../../core/config/parse-config.js";
import type { Config, Settings } from "../../core/config/settings.js";
import type { Detector } from "../../core/detectors/detector.js";
import type { ProgressGauges } from "../../core/engine/agent/gauges.js";
import type { Scorecard } from "../../core/engine/agent/scorecard.js";
import type { Effects } from "../../core/engine/effects.js";
import { Engine } from "../../core/engine/engine.js";
import type { Attribution, Incident } from "../../core/engine/incidents/incident.js";
import type { SilenceRequest } from "../../core/engine/incidents/silence-request.js";
import type { Silence } from "../../core/engine/incidents/silences.js";
import { compileRules, type Rules } from "../../core/engine/rules.js";
import { isTurn, TURN_PREFIX } from "../../core/engine/runs/run-state.js";
import { checkSnapshot, type Snapshot, withChecksum } from "../../core/engine/state/snapshot.js";
import type { AgentReading, EngineView } from "../../core/engine/view.js";
import {
  type EventEnvelope,
  type EventInput,
  type EventTime,
  LONE_REPLY,
  type RunSlice,
} from "../../core/events/event.js";
import { copyFinding, type Finding, type FindingStats, type Verdict } from "../../core/events/finding.js";
import { parseEvent } from "../../core/events/parse-event.js";
import { sliceOf } from "../../core/events/slice.js";
import { toText } from "../../core/events/to-json.js";
import type { Forwarder } from "../client/forwarder.js";
import type { ForwardingSettings, ForwardingStats } from "../client/forwarder-options.js";
import { Announcer, type Logger, type MonitorEvents } from "./announcer.js";
import { withCustomDetectors } from "./detector-list.js";
import { withinHeap } from "./heap-limit.js";
import { actOnIncident, endSilence, startSilence } from "./incident-acts.js";
import { rejoinRun, startRun } from "./live-run.js";
import { joinNeighbours } from "./neighbours.js";
import { Recorder } from "./recorder.js";
import type { Run, RunOptions } from "./run.js";
import { actsOrNotifies, leftToServer, linkToServer } from "./server-link.js";
import { startTicker } from "./ticker.js";

/** The config, the slice of the runs that give none, and what only code can give. */
export type MonitorOptions = Config &
  RunSlice & {
    /** The agent's name. Default `default`. */
    agent?: string;
    /** Rules of your own, from `defineDetector`. */
    customDetectors?: readonly Detector[];
    /** Where anomalies and faults are logged. Default `console`; `null` logs nothing. */
    logger?: Logger | null;
    /** The clock, in Unix milliseconds. Default `Date.now`. */
    now?: () => number;
    /** Whether a timer calls `tick` every 15 seconds. It never keeps the process alive. Default true. */
    autoTick?: boolean;
    /** A Telltale server to forward the events to. Its config then decides pauses and notifications. */
    url?: string | URL;
    /** The server's ingest token, if it has tokens. */
    token?: string;
    forwarding?: ForwardingSettings;
  };

export interface RecordResult {
  verdict: Verdict;
  /** The findings that this event created. */
  findings: Finding[];
  /** Why the event was refused, if it was. */
  problem?: string;
}

export interface HealthStatus {
  agent: string;
  enabled: boolean;
  state: "running" | "suspended";
  /** No incident is unresolved. */
  healthy: boolean;
  openAnomalies: Finding[];
  /** Anomalies since the list was last cleared. */
  totalAnomalies: number;
  anomalyCounts: Record<string, number>;
  latestAnomaly: Finding | null;
}

const recorders = new WeakMap<HealthMonitor, Recorder>();

/**
 * Watches one agent from inside its process. It needs no server and no database, and recording never throws.
 *
 * @example
 * ```ts
 * const monitor = new HealthMonitor({ agent: "orders", health: { onAnomaly: "pause" } });
 * const run = monitor.startRun({ input: "Reorder the blue mugs" });
 * const call = run.toolCall("search", { q: "blue mug" });
 * if (call.verdict.action === "allow") call.result(await search("blue mug"));
 * run.end({ reply: "Ordered." });
 * ```
 */
export class HealthMonitor {
  readonly agent: string;
  #config: CheckedConfig;
  #stopTicker: (() => void) | undefined;
  #autoTick: boolean;
  #recorder: Recorder;
  readonly #detectors: readonly Detector[];
  readonly #isForwarding: boolean;
  readonly #forwarder: Forwarder | undefined;

  /** Throws a `ConfigError` if the config is wrong. */
  constructor(options?: MonitorOptions);
  /** @internal For `restore`. */
  constructor(options: MonitorOptions | undefined, snapshot: Snapshot);
  constructor(options: MonitorOptions = {}, snapshot?: Snapshot) {
    const { agent, customDetectors, logger = console, now = () => Date.now(), autoTick = true, ...rest } = options;
    const { url, token, forwarding, version, environment, user, tags, ...config } = rest;
    this.#isForwarding = Boolean(url);
    const restored = snapshot === undefined ? undefined : structuredClone(checkSnapshot(snapshot));
    if (restored && agent !== undefined && agent !== restored.agent) {
      throw new TypeError(`The snapshot is of the agent "${restored.agent}", not of "${agent}".`);
    }
    this.agent = agent ?? restored?.agent ?? "default";
    this.#detectors = withCustomDetectors(customDetectors);
    this.#config = parseConfig(config, this.#detectors);
    this.#autoTick = autoTick;
    const rules = this.#compile();
    const { maxNameLength } = rules.settings.limits;
    if (typeof this.agent !== "string" || this.agent === "" || this.agent.length > maxNameLength) {
      throw new TypeError(`"agent" must be a name of 1 to ${maxNameLength} characters.`);
    }
    // Runs without an id are numbered, and the agent's other processes must not send the server the same numbers.
    const lastRunNumber = url ? Math.floor(Math.random() * 2 ** 48) : undefined;
    const engine = new Engine(this.agent, rules, { saved: restored, lastRunNumber });
    const announcer = new Announcer(engine, logger, now);
    this.#recorder = new Recorder(engine, announcer, now, this.agent !== "default", () => this.#startClock());
    const start = parseEvent({ type: "run_start", version, environment, user, tags }).event;
    this.#recorder.slice = sliceOf(start as RunSlice);
    if (url) this.#forwarder = linkToServer(this.#recorder, { ...forwarding, url, token });
    recorders.set(this, this.#recorder);
    this.#recorder.neighbours = joinNeighbours(this.#recorder);
    this.#recorder.apply((time) => ({ command: "watch", time }));
    this.#afterConfiguring();
    if (restored) this.#startClock();
  }

  /** A monitor that goes on where `snapshot` was taken. A snapshot holds no config, so pass that again. */
  static restore(snapshot: Snapshot, options?: MonitorOptions): HealthMonitor {
    return new HealthMonitor(options, snapshot ?? {});
  }

  /** Listens to an event, or to your own `health.escalation.eventType`. Gives the function that stops listening. */
  on<Type extends keyof MonitorEvents | (string & {})>(
    type: Type,
    listener: (data: Type extends keyof MonitorEvents ? MonitorEvents[Type] : Finding) => unknown,
  ): () => void {
    return this.#recorder.announcer.on(type, listener);
  }

  /** Runs may overlap. */
  startRun(options?: RunOptions): Run {
    return startRun(this.#recorder, options);
  }

  /** A run that is still open, as after a restore. */
  getRun(id: string): Run | undefined {
    return rejoinRun(this.#recorder, id);
  }

  /** Records any event, one of your own type included. */
  record(event: EventInput | ({ type: string; [field: string]: unknown } & EventEnvelope<EventTime>)): RecordResult {
    const { verdict, effects, problem } = this.#recorder.record(event);
    return { verdict, findings: effects.created.map(copyFinding), problem };
  }

  /** Feeds the reply streak, and nothing else. */
  recordResponse(reply: string | null | undefined): Finding | null {
    if (reply === undefined) return null;
    return this.#anomalyIn(this.#recorder.record({ type: LONE_REPLY, reply: toText(reply ?? "") }).effects);
  }

  /** Records a call without a result. The calls alone then decide `stuck` and `loop`. */
  recordToolCall(tool: string, args?: unknown): Finding | null {
    return this.#recordShortcut({ type: "tool_call", tool, args });
  }

  /** Counts a successful run, and clears the tool history of `recordToolCall`. */
  recordSuccess(): Finding | null {
    return this.#recordShortcut({ type: "run_end", status: "ok" });
  }

  /** Counts a failed run, and clears the tool history of `recordToolCall`. */
  recordError(error?: unknown): Finding | null {
    return this.#recordShortcut({ type: "run_end", status: "error", error });
  }

  /** Judges `stalled`, `missed_run`, the incidents and the scorecard by the clock. */
  tick(): void {
    this.#recorder.apply((time) => ({ command: "tick", time }));
  }

  get state(): "running" | "suspended" {
    return this.#view.pause ? "suspended" : "running";
  }

  /** Until `resume`, the guard answers `stop`. */
  pause(reason = "paused by a person"): void {
    this.#recorder.apply((time) => ({ command: "pause", time, reason: toText(reason), by: "application" }));
    this.#startClock();
  }

  /** A pause by the server lasts until it is resumed there. */
  resume(): void {
    const by = this.#forwarder && "application";
    this.#recorder.apply((time) => ({ command: "resume", time, by }));
  }

  /** The last 1,000 anomalies since the list was cleared, oldest first. */
  get anomalies(): Finding[] {
    return this.#view.anomalies();
  }

  get latestAnomaly(): Finding | null {
    return this.#view.anomalies(1)[0] ?? null;
  }

  /** Empties the list of anomalies and gives their number. Incidents, windows, cooldowns and a pause stay. */
  clearAnomalies(): number {
    const { length } = this.anomalies;
    this.#recorder.apply((time) => ({ command: "clear", time }));
    return length;
  }

  /** The unresolved incidents, oldest first, and then the latest that were resolved. */
  get incidents(): Incident[] {
    return this.#view.incidents();
  }

  /** Stops an incident's reminders. Like the next two, it throws a `RangeError` if there is no such incident. */
  acknowledgeIncident(id: string, attribution?: Attribution): Incident {
    return actOnIncident(this.#recorder, "acknowledge", id, attribution);
  }

  resolveIncident(id: string, attribution?: Attribution): Incident {
    return actOnIncident(this.#recorder, "resolve", id, attribution);
  }

  markFalseAlarm(id: string, attribution?: Attribution): Incident {
    return actOnIncident(this.#recorder, "falseAlarm", id, attribution);
  }

  /** The silences in force. */
  get silences(): Silence[] {
    return this.#view.silences(this.#recorder.now());
  }

  /** Holds back the messages about the agent, or about one `detector` or `tool`. A wrong request throws a `RangeError`. */
  silence(request: Omit<SilenceRequest, "agent">): Silence {
    return startSilence(this.#recorder, request, this.#detectors);
  }

  /** Gives false if no such silence is in force. */
  endSilence(id: string): boolean {
    return endSilence(this.#recorder, id) !== undefined;
  }

  healthStatus(): HealthStatus {
    const list = this.anomalies;
    const { openAnomalies } = readingOf(this);
    const counts = new Map<string, number>();
    for (const { type } of list) counts.set(type, (counts.get(type) ?? 0) + 1);
    return {
      agent: this.agent,
      enabled: this.#recorder.rules.settings.health.enabled,
      state: this.state,
      healthy: openAnomalies.length === 0,
      openAnomalies,
      totalAnomalies: list.length,
      anomalyCounts: Object.fromEntries(counts),
      latestAnomaly: this.latestAnomaly,
    };
  }

  /** Totals of all findings by type and severity, across runs. */
  failureStats(): FindingStats {
    return this.#view.stats();
  }

  scorecard(): Scorecard {
    return readingOf(this).scorecard;
  }

  progress(): ProgressGauges {
    return readingOf(this).progress;
  }

  /** The settings in force, with defaults filled in. */
  get settings(): Settings {
    return structuredClone(this.#recorder.rules.settings);
  }

  /** Changes the given keys at once; `null` resets one. A wrong change throws a `ConfigError` and changes nothing. */
  configure(change: Config): void {
    this.#config = changeConfig(this.#config, change, this.#detectors, this.agent);
    this.#recorder.apply((time) => ({ command: "configure", time, rules: this.#compile() }));
    this.#afterConfiguring();
  }

  /** All state as plain JSON, for `HealthMonitor.restore`. */
  snapshot(): Snapshot {
    return JSON.parse(JSON.stringify(withChecksum(this.#recorder.engine.save())));
  }

  /** What has become of the events for the server. Absent without a `url`. */
  get forwarding(): ForwardingStats | undefined {
    return this.#forwarder?.stats;
  }

  /** Sends the events so far, for at most `forwarding.timeoutMs`. Gives false if some did not get through. */
  async flush(timeoutMs?: number): Promise<boolean> {
    return this.#forwarder?.flush(timeoutMs) ?? true;
  }

  /** Stops the timers, and waits for notifications that are under way and, as `flush` does, for the server. */
  async close(): Promise<void> {
    this.#autoTick = false;
    this.#stopTicker?.();
    await Promise.all([this.#recorder.announcer.flush(), this.#forwarder?.close()]);
  }

  get #view(): EngineView {
    return this.#recorder.engine.view;
  }

  #compile(): Rules {
    const settings = withinHeap(settingsFor(this.#config, this.agent));
    return compileRules(this.#isForwarding ? leftToServer(settings) : settings, this.#detectors);
  }

  #afterConfiguring(): void {
    for (const warning of configWarnings(this.#config)) this.#recorder.announcer.logOnce("warn", warning);
    if (this.#isForwarding && actsOrNotifies(settingsFor(this.#config, this.agent))) {
      this.#recorder.announcer.logOnce(
        "warn",
        "with a url, only the server's config decides actions and notifications",
      );
    }
    if (this.#recorder.rules.settings.expectEvery !== undefined) this.#startClock();
  }

  #startClock(): void {
    if (this.#autoTick) this.#stopTicker ??= startTicker(this);
  }

  #anomalyIn({ created }: Effects): Finding | null {
    if (created.length === 0) return null;
    return this.#view.anomalies(created.length).find(({ id }) => created.some((each) => each.id === id)) ?? null;
  }

  #recordShortcut(event: Record<string, unknown>): Finding | null {
    const open = this.#view.openRuns().find(({ id }) => isTurn(id));
    event.run = open?.id ?? `${TURN_PREFIX}${crypto.randomUUID()}`;
    return this.#anomalyIn(this.#recorder.record(event).effects);
  }
}

/** For the metrics. It is no method, so that its shape is no promise. */
export function readingOf(monitor: HealthMonitor): AgentReading {
  const recorder = recorders.get(monitor);
  if (recorder === undefined) throw new TypeError("This is no HealthMonitor of this copy of Telltale.");
  return recorder.engine.view.reading(recorder.now());
}
