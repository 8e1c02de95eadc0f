import { createAgentState } from "../../core/engine/agent/agent-state.js";
import type { HealthBand } from "../../core/engine/agent/scorecard.js";
import type { Effects } from "../../core/engine/effects.js";
import { type Command, Engine, type Outcome } from "../../core/engine/engine.js";
import { readAgent } from "../../core/engine/reading.js";
import type { Rules } from "../../core/engine/rules.js";
import { sealContent } from "../../core/engine/seal.js";
import type { Snapshot } from "../../core/engine/snapshot.js";
import type { AnyEvent } from "../../core/events/event.js";
import type { JsonObject } from "../../core/events/json.js";
import { toJson } from "../../core/events/to-json.js";
import { planDeliveries } from "../../guard/notify/plan.js";
import type { Delivery } from "../../guard/notify/records.js";
import type { ProcessRecord } from "../../supervise/process-record.js";
import type { AgentRecord, Tail } from "../store/records.js";
import type { StoreTransaction } from "../store/store.js";
import { type AgentNotes, copyOfNotes } from "./agent-notes.js";
import { Changes } from "./changes.js";
import { nextTick } from "./next-tick.js";
import { judgementOf } from "./stored-events.js";
import { emptyTail, extended, foldLive, isTooLong, playsAlike } from "./tail.js";
import { trimState } from "./trim-state.js";
import { nextOverview } from "./views/overview.js";

/** An import that has sent nothing for this long is over. */
const IMPORT_IDLE_MS = 30_000;
/** A run that has been silent for this long has lost its process. */
const DEAD_RUN_MS = 86_400_000;
const SCORE_POINT_MS = 10_000;

/** One agent under its lock, for the length of one transaction. */
export class LockedAgent {
  readonly changes: Changes;
  readonly revision = crypto.randomUUID();
  overrides: JsonObject;
  /** Its engine was changed in a way that its tail cannot play again. */
  needsSnapshot = false;
  private readonly ticks: Tail["ticks"] = [];
  private isSaved = false;
  private readonly notes: AgentNotes;
  private readonly bandBefore: HealthBand;
  private lastHeardAt: number | undefined;

  constructor(
    public engine: Engine,
    readonly stored: AgentRecord | undefined,
    private readonly now: number,
  ) {
    this.changes = new Changes(engine.agent, now);
    this.overrides = stored?.overrides ?? {};
    this.notes = copyOfNotes(stored);
    this.bandBefore = engine.health.state.band;
    this.lastHeardAt = stored?.lastHeardAt;
  }

  /** Its engine is still just as it is stored. */
  get isUntouched(): boolean {
    return !this.isSaved && !this.needsSnapshot && this.changes.entries.length + this.ticks.length === 0;
  }

  get process(): ProcessRecord | undefined {
    return this.notes.process;
  }

  set process(record: ProcessRecord) {
    if (this.notes.onlyImported) this.goLive();
    this.notes.process = record;
  }

  recordLive(event: AnyEvent, eventId: string | undefined): Outcome {
    if (this.notes.onlyImported) this.goLive();
    const outcome = foldLive(this.engine, event, this.now);
    this.lastHeardAt = this.now;
    const stored = this.keep(event, eventId, outcome, false);
    this.needsSnapshot ||= !playsAlike(event, stored, outcome, this.engine.runs.rules);
    return outcome;
  }

  /** The past takes no action, and leaves the health of an agent that is watched live alone. */
  recordPast(event: AnyEvent, eventId: string | undefined): Outcome {
    const { engine, notes, now } = this;
    this.needsSnapshot = true;
    if (this.stored === undefined) notes.onlyImported = true;
    const step = engine.runs.fold(event);
    if (notes.onlyImported) engine.health.fold(step.effects, step.run, event.time, "never");
    const outcome = { ...step, verdict: engine.runs.verdict(step) };
    if (step.run) {
      const others = notes.importing?.runs.filter((id) => id !== step.runId && engine.runs.state.open.has(id)) ?? [];
      notes.importing = { runs: [...others, step.run.id], at: now };
    }
    this.keep(event, eventId, outcome, true);
    return outcome;
  }

  command(command: Command, data: JsonObject = {}): void {
    const effects = this.engine.apply(command);
    const { command: name, time } = command;
    if (name === "tick") this.ticks.push({ after: this.changes.entries.length, time });
    else this.needsSnapshot = true;
    const isTelling =
      name === "tick" ? effects.created.length + effects.notices.length > 0 : name === "clear" || name === "configure";
    if (isTelling) this.changes.journal(name, data);
    this.changes.add(effects);
  }

  /** What playing its tail has brought up for the first time. */
  takeNews(effects: Effects): void {
    this.changes.add(effects);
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
    const { runs, health } = this.engine;
    this.needsSnapshot ||= notes.importing !== undefined;
    // The runs of an import under way are old, not stalled.
    for (const id of notes.importing?.runs ?? []) {
      const run = runs.state.open.get(id);
      if (run) run.lastSeenAt = now;
    }
    this.command({ command: "tick", time: now });
    for (const run of [...runs.state.open.values()]) {
      if (run.findings.some((finding) => changes.findings.has(finding))) changes.touch(run, false);
      if (now - (run.lastSeenAt ?? now) < DEAD_RUN_MS || run.waitingForPerson) continue;
      this.needsSnapshot = true;
      // To pause the agent now would punish it for what happened a day ago.
      health.state.pendingActions.delete(run.id);
      const { effects } = runs.abandon(run);
      health.fold(effects, run, now, "atRunEnd");
      changes.add(effects);
    }
  }

  async save(transaction: StoreTransaction): Promise<AgentRecord> {
    const { engine, changes, notes, now } = this;
    this.isSaved = true;
    const reading = readAgent(engine, notes.onlyImported ? (engine.health.state.lastActiveAt ?? now) : now);
    if (this.bandBefore !== "healthy" && engine.health.state.band === "healthy" && !notes.onlyImported) {
      changes.announce("health.healthy", reading.scorecard);
    }
    const deliveries = this.planDeliveries();
    changes.hasDeliveries = deliveries.length > 0;
    const scores = JSON.stringify(reading.scorecard.scores);
    const pointAt = notes.scored?.scores === scores ? Infinity : (notes.scored?.at ?? -Infinity) + SCORE_POINT_MS;
    if (pointAt <= now) notes.scored = { at: now, scores };
    // A busy agent's next batch writes a point that is put off, so the clock comes only once the agent is quiet.
    const pointDueAt = pointAt > now && pointAt < Infinity ? now + SCORE_POINT_MS : Infinity;
    const importEndsAt = notes.importing ? notes.importing.at + IMPORT_IDLE_MS : Infinity;
    notes.tickAt = Math.min(notes.tickAt ?? Infinity, nextTick(engine, now));
    const { tail, snapshot } = this.extendTail(await transaction.addEntries(changes.entries));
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
    await transaction.saveRuns(changes.runRows());
    await transaction.saveFindings([...changes.findings], now);
    await transaction.addNotices(changes.notices, deliveries);
    if (pointAt <= now)
      await transaction.addScorePoint({ agent: engine.agent, time: now, ...reading.scorecard.scores });
    return record;
  }

  /** `chars` is what the new entries take. */
  private extendTail(chars: number): { tail: Tail; snapshot?: Snapshot } {
    const { engine, changes, now } = this;
    const before = this.needsSnapshot || changes.announced.length > 0 ? undefined : this.stored?.tail;
    const tail = before && extended(before, { entries: changes.entries.length, chars, ticks: this.ticks }, now);
    if (tail && !isTooLong(tail, now)) return { tail };
    trimState(engine, now);
    const snapshot = engine.snapshot();
    return { tail: emptyTail(this.revision, JSON.stringify(snapshot).length), snapshot };
  }

  /** Gives the event as it is stored. */
  private keep(event: AnyEvent, eventId: string | undefined, outcome: Outcome, imported: boolean): JsonObject {
    const { engine, changes, now } = this;
    const data = sealContent(event, outcome, engine.runs.rules.settings);
    // A sender with a guard of its own knows which verdict the agent really got.
    if (event.verdict === "nudge" || event.verdict === "block" || event.verdict === "stop")
      data.verdict = event.verdict;
    const { type, time } = event;
    changes.entries.push({
      agent: engine.agent,
      kind: "event",
      type,
      eventId,
      run: outcome.runId,
      time,
      receivedAt: now,
      data,
      judged: judgementOf(event, outcome),
    });
    changes.add(outcome.effects, imported);
    if (outcome.run) changes.touch(outcome.run, imported, type === "run_end" ? (time ?? now) : undefined);
    return data;
  }

  private planDeliveries(): Delivery[] {
    return this.changes.notices.flatMap((notice) => {
      if (notice.suppressed !== undefined) return [];
      const { deliveries, suppressed } = planDeliveries(notice, this.engine.runs.rules.settings, this.notes.alerts);
      this.changes.announced.push({ ...notice });
      notice.suppressed = suppressed;
      return deliveries;
    });
  }

  private endImport(): void {
    this.needsSnapshot = true;
    const { runs, health } = this.engine;
    for (const id of this.notes.importing?.runs ?? []) {
      const run = runs.state.open.get(id);
      if (run === undefined) continue;
      const { effects } = runs.abandon(run);
      if (this.notes.onlyImported) health.fold(effects, run, run.lastSeenAt, "never");
      this.changes.add(effects, true);
      this.changes.touch(run, true);
    }
    this.notes.importing = undefined;
  }

  /** Its health starts afresh, or the first live failure would page someone about the imported ones. */
  private goLive(): void {
    const { agent, runs, health } = this.engine;
    this.engine = new Engine(agent, runs.rules, {
      runs: runs.state,
      agent: { ...createAgentState(), pause: health.state.pause },
    });
    this.notes.onlyImported = undefined;
    this.needsSnapshot = true;
  }
}
