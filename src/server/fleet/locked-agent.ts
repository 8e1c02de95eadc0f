import type { HealthBand } from "../../core/engine/agent/scorecard.js";
import type { Arrival, Outcome } from "../../core/engine/arrival.js";
import type { Applied, Command } from "../../core/engine/commands.js";
import type { Effects } from "../../core/engine/effects.js";
import type { Engine } from "../../core/engine/engine.js";
import { eventKey } from "../../core/engine/event-ids.js";
import type { FamilyLog, Replayed } from "../../core/engine/replay.js";
import type { Rules } from "../../core/engine/rules.js";
import { sealContent } from "../../core/engine/seal.js";
import { type Snapshot, withChecksum } from "../../core/engine/state/snapshot.js";
import type { AnyEvent } from "../../core/events/event.js";
import type { JsonObject } from "../../core/events/json.js";
import { formatTime } from "../../core/events/time.js";
import { toJson } from "../../core/events/to-json.js";
import { planDeliveries } from "../../guard/notify/plan.js";
import type { Delivery } from "../../guard/notify/records.js";
import type { ProcessRecord } from "../../supervise/process-record.js";
import type { AgentRecord, Sequenced, SilenceRow, Tail } from "../store/records.js";
import type { StoreTransaction } from "../store/store.js";
import { type AgentNotes, copyOfNotes, isMigrated } from "./agent-notes.js";
import { Changes, IMPORTED } from "./changes.js";
import { untoldSilences } from "./incidents/silence-reach.js";
import { noteUnreportedIncidents } from "./incidents/unreported-incidents.js";
import { nextSteering, pauseWarning, type Steering } from "./steering.js";
import { judgementOf } from "./stored-events.js";
import { emptyTail, extended, isLarge, isTooLong } from "./tail.js";
import { nextOverview } from "./views/overview.js";

/** An import that has sent nothing for this long is over. */
const IMPORT_IDLE_MS = 30_000;
/** The store can tell the engine of the others again. */
const KEPT_ENDED_RUNS = 50;
const SCORE_POINT_MS = 10_000;

/** One agent under its lock, for the length of one transaction. */
export class LockedAgent {
  readonly changes: Changes;
  readonly revision = crypto.randomUUID();
  overrides: JsonObject;
  /** The engine was changed in a way that playing the tail would not repeat. */
  private needsSnapshot = false;
  private readonly ticks: Tail["ticks"] = [];
  private isSaved = false;
  private readonly notes: AgentNotes;
  private readonly bandBefore: HealthBand;
  private lastHeardAt: number | undefined;

  constructor(
    readonly engine: Engine,
    readonly stored: AgentRecord | undefined,
    private readonly now: number,
    private silences: readonly Sequenced<SilenceRow>[],
  ) {
    this.changes = new Changes(engine.agent, now);
    this.overrides = stored?.overrides ?? {};
    this.notes = copyOfNotes(stored);
    this.bandBefore = engine.view.band;
    this.lastHeardAt = stored?.lastHeardAt;
  }

  /** Whether the engine is still just as it is stored. */
  get isUntouched(): boolean {
    return !this.isSaved && !this.needsSnapshot && this.changes.entryCount + this.ticks.length === 0;
  }

  get process(): ProcessRecord | undefined {
    return this.notes.process;
  }

  set process(record: ProcessRecord) {
    if (this.notes.onlyImported) this.goLive();
    this.notes.process = record;
  }

  noteSteering(by: Steering["by"]): void {
    this.notes.steering = nextSteering(this.notes.steering, by, this.now);
  }

  record(event: AnyEvent, way: Arrival): Outcome {
    const arrival = this.arrive(way);
    const outcome = this.engine.record(event, arrival);
    this.keep(outcome, arrival);
    this.note(outcome, arrival);
    // A tail is played without the other agents, and without the refused events that led to giving up idle runs.
    const { run, effects, abandoned } = outcome;
    const restsOnOthers =
      run?.ancestors && (effects.stop !== undefined || (run.step === 1 && run.ancestors.length > 1));
    if (restsOnOthers || abandoned) this.needsSnapshot = true;
    return outcome;
  }

  replay(log: FamilyLog, events: readonly AnyEvent[], way: Arrival): Replayed {
    const arrival = this.arrive(way);
    const replayed = this.engine.replay(log, events, arrival);
    for (const outcome of replayed.outcomes) this.keep(outcome, arrival);
    for (const outcome of replayed.timeline) this.note(outcome, arrival);
    this.needsSnapshot = true;
    return replayed;
  }

  /** For a command that nobody needs to hear of. */
  apply(command: Command): Applied {
    this.needsSnapshot = true;
    return this.engine.apply(command);
  }

  /** For a person's command. `data` is what the journal shows of it. */
  command(command: Command, data: JsonObject = {}): void {
    this.takeSilences();
    const applied = this.apply(command);
    if (command.command === "clear" || command.command === "configure") this.changes.journal(command.command, data);
    // A pause is news whatever the agent is. Other commands judge its health again, which may be all of the past.
    const isPause = command.command === "pause" || command.command === "resume";
    this.changes.add(applied, this.notes.onlyImported && !isPause);
  }

  /** Tells the engine of the silences that have been made or ended since it last heard. Gives whether there were any. */
  takeSilences(rows = this.silences): boolean {
    if (rows.length === 0) return false;
    const { engine, notes, changes, now } = this;
    const untold = untoldSilences(rows, engine.agent, notes);
    if (!notes.onlyImported) this.silences = [];
    for (const { silence, ended, seq } of untold) {
      notes.silenceSeq = seq;
      if (ended && !engine.view.silences(now).some(({ id }) => id === silence.id)) continue;
      // The clock of the replica that ended it may be ahead of this one's.
      const told = ended ? { ...silence, until: formatTime(now) } : silence;
      changes.journal("silence", ended ? { action: "end", silence, ...ended } : { action: "start", silence });
      changes.add(this.apply({ command: "silence", time: now, silence: told }));
    }
    return untold.length > 0;
  }

  /** Takes the findings and notices that playing the tail gave for the first time. */
  takeNews(effects: Effects): void {
    // The release that took these events has already decided who hears of their alarms.
    const isDecided = ({ type }: { type: string }): boolean =>
      isMigrated(this.stored) && (type === "health.anomaly" || type === "health.escalated");
    const notices = effects.notices.filter((notice) => !isDecided(notice));
    this.changes.add({ ...effects, notices }, this.notes.onlyImported);
    this.needsSnapshot = true;
  }

  configure(overrides: JsonObject, rules: Rules, shown: JsonObject): void {
    this.overrides = overrides;
    this.command({ command: "configure", time: this.now, rules }, shown);
  }

  tick(isExpected: boolean): void {
    const { notes, now, changes } = this;
    notes.tickAt = undefined;
    if (notes.importing && now - notes.importing.at >= IMPORT_IDLE_MS) this.endImport();
    if (notes.onlyImported && isExpected && !notes.importing) this.goLive();
    if (notes.onlyImported) return;
    this.takeSilences();
    const applied = this.engine.apply({ command: "tick", time: now });
    this.ticks.push({ after: changes.entryCount, time: now });
    if (applied.created.length + applied.notices.length > 0) changes.journal("tick", {});
    changes.add(applied);
    for (const { run } of applied.runs) changes.touch(run);
  }

  async save(transaction: StoreTransaction): Promise<AgentRecord> {
    const { engine, changes, notes, now } = this;
    this.isSaved = true;
    const reading = engine.view.reading(notes.onlyImported ? (engine.view.lastActiveAt ?? now) : now);
    if (this.bandBefore !== "healthy" && engine.view.band === "healthy" && !notes.onlyImported) {
      changes.announce("health.healthy", reading.scorecard);
    }
    changes.warnOfPauses(pauseWarning(notes, this.lastHeardAt));
    const deliveries = this.planDeliveries();
    changes.hasDeliveries = deliveries.length > 0;
    const scores = JSON.stringify(reading.scorecard.scores);
    const pointAt = notes.scored?.scores === scores ? Infinity : (notes.scored?.at ?? -Infinity) + SCORE_POINT_MS;
    if (pointAt <= now) notes.scored = { at: now, scores };
    // If a score point must wait, the next batch writes it. The clock does so only if the agent has gone quiet.
    const pointDueAt = pointAt > now && pointAt < Infinity ? now + SCORE_POINT_MS : Infinity;
    const importEndsAt = notes.importing ? notes.importing.at + IMPORT_IDLE_MS : Infinity;
    notes.tickAt = Math.min(notes.tickAt ?? Infinity, engine.view.nextTick(now));
    if (this.stored) await noteUnreportedIncidents(transaction, engine, [this.stored.reading, reading], changes, now);
    await changes.write(transaction);
    const { tail, snapshot } = this.extendTail();
    const record: AgentRecord = {
      name: engine.agent,
      revision: this.revision,
      createdAt: this.stored?.createdAt ?? now,
      updatedAt: now,
      lastHeardAt: this.lastHeardAt,
      dueAt: Math.min(notes.tickAt, importEndsAt, pointDueAt),
      overrides: this.overrides,
      reading,
      overview: nextOverview(this.stored?.overview, reading, pointAt <= now),
      tail,
      notes: toJson(notes) as JsonObject,
    };
    changes.saved = record;
    await transaction.saveAgent(record, snapshot);
    await transaction.addNotices(changes.notices, deliveries);
    if (pointAt <= now)
      await transaction.addScorePoint({ agent: engine.agent, time: now, ...reading.scorecard.scores });
    return record;
  }

  private extendTail(): { tail: Tail; snapshot?: Snapshot } {
    const { engine, changes, stored, ticks, now } = this;
    // A snapshot keeps what has been announced true, even if the config file changes before the tail is played.
    const mayWait = ({ type }: { type: string }): boolean =>
      type === "health.anomaly" && !!stored && isLarge(stored.tail);
    const before = this.needsSnapshot || !changes.announced.every(mayWait) ? undefined : stored?.tail;
    const hasNotices =
      changes.announced.length > 0 || changes.notices.some(({ suppressed }) => suppressed === IMPORTED) || undefined;
    const tail = before && extended(before, { ...changes.written, ticks, hasNotices }, now);
    if (tail && !isTooLong(tail, now)) return { tail };
    engine.apply({ command: "forget", time: now, endedRuns: KEPT_ENDED_RUNS });
    const snapshot = withChecksum(engine.save());
    return { tail: emptyTail(this.revision, JSON.stringify(snapshot).length), snapshot };
  }

  /** The past leaves the health of an agent that is watched live alone. */
  private arrive(way: Arrival): Arrival {
    const { notes, now } = this;
    if (way.isPast) {
      if (this.stored === undefined && this.lastHeardAt === undefined) notes.onlyImported = true;
      notes.importing = { ...notes.importing, at: now };
      return { ...way, runOnly: !notes.onlyImported };
    }
    if (notes.onlyImported) this.goLive();
    this.takeSilences();
    this.lastHeardAt = now;
    return { ...way, now };
  }

  private keep(outcome: Outcome, arrival: Arrival): void {
    if (outcome.fate === "duplicate" || outcome.fate === "refused") return;
    const { agent, rules } = this.engine;
    const { id, ...data } = sealContent(outcome, rules.settings);
    const { type, time } = outcome.event;
    const eventId = typeof id === "string" ? eventKey(id) : undefined;
    const judged = judgementOf(outcome, arrival);
    this.changes.entries.push({
      agent,
      kind: "event",
      type,
      eventId,
      run: outcome.runId,
      time,
      receivedAt: this.now,
      data,
      judged,
    });
  }

  private note({ effects, run, event, abandoned }: Outcome, { isPast }: Arrival): void {
    this.changes.add(effects, isPast);
    for (const each of abandoned ?? []) this.changes.touch(each.run);
    if (run) this.changes.touch(run, event.type === "run_end" ? (event.time ?? this.now) : undefined);
  }

  private planDeliveries(): Delivery[] {
    return this.changes.notices.flatMap((notice) => {
      if (notice.isWithheld) return [];
      const { deliveries, suppressed } = planDeliveries(notice, this.engine.rules.settings, this.notes.alerts);
      this.changes.announced.push({ ...notice, suppressed: undefined });
      notice.suppressed = suppressed;
      return deliveries;
    });
  }

  private endImport(): void {
    const { onlyImported, importing } = this.notes;
    const applied = this.apply({ command: "endOfTrace", runOnly: !onlyImported, runs: importing?.runs });
    this.changes.add(applied, true);
    for (const { run } of applied.runs) this.changes.touch(run);
    this.notes.importing = undefined;
  }

  /** Its health starts afresh, or the first live failure would page someone about the imported ones. */
  private goLive(): void {
    this.changes.add(this.apply({ command: "resetHealth", time: this.now }), true);
    this.notes.onlyImported = undefined;
  }
}
