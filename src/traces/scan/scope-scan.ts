import type { EventIds, OtherAgents, Outcome } from "../../core/engine/arrival.js";
import type { RunEffects } from "../../core/engine/effects.js";
import { Engine } from "../../core/engine/engine.js";
import { recentIds } from "../../core/engine/event-ids.js";
import { senderTimeOf } from "../../core/engine/event-order.js";
import { notChecked } from "../../core/engine/not-checked.js";
import type { Rules } from "../../core/engine/rules.js";
import { describeAbandoned, describeRefusal } from "../../core/engine/runs/open-run-limit.js";
import type { Answer, RunReading } from "../../core/engine/runs/run-state.js";
import { costOf } from "../../core/events/cost.js";
import { type AnyEvent, isEvent } from "../../core/events/event.js";
import { strongerVerdict } from "../../core/events/finding.js";
import { messageOf } from "../../core/events/printable.js";
import { sliceOf } from "../../core/events/slice.js";
import { formatTime } from "../../core/events/time.js";
import type { Place } from "../readers/format.js";
import type { RulesFor } from "./agent-rules.js";
import { failedCallOf } from "./failed-call.js";
import { quotedVerdict } from "./quoted-verdict.js";
import type { Usage } from "./result.js";
import { createDigest, noteStop, type RunDigest } from "./run-digest.js";
import type { AgentStep, EventOrder, ScopeOutput } from "./scope-output.js";

export interface ScopeOptions {
  /** Unix milliseconds at which the time-driven detectors are judged. */
  now?: number;
  /** Sees every event that was not a duplicate. */
  observe?(observed: Observed): void;
}

export interface Observed {
  event: AnyEvent;
  outcome: Outcome;
  agent: string;
  rules: Rules;
  source: string;
  order: EventOrder;
  /** Of the event's run, unless it is late or belongs to none. Its row and findings are complete when the scan is. */
  digest?: RunDigest;
  /** The same object for all events of one scope. */
  scope: object;
}

interface ScannedAgent {
  engine: Engine;
  ids: EventIds;
  endedRuns: number;
  /** What has been said of it, since each warning is given once. */
  warnings: Set<string>;
}

/** The agents of one scope share these bounds, or a file with many agents would take many times the memory. */
const MAX_EVENT_IDS = 100_000;
const MAX_ENDED_RUNS = 2000;
const MIN_ENDED_RUNS = 20;

const REPEATED_ID =
  'this event has the id of an earlier one, so it and any like it are ignored; a call is paired with its result by "call", not "id"';
const MISPLACED =
  "this event stands after later ones of its run, and could not be put in its place; sort the file by time";

interface OpenRun {
  digest: RunDigest;
  /** The time by which its latest step was ordered. */
  clock: number;
  lastPlace: Place;
  usedAtStop?: Usage;
}

/**
 * Folds the events of one scope through the run level of the engine. A scope is a space of run ids: one file, or the
 * files of a format that spans them.
 */
export class ScopeScan {
  private readonly agents = new Map<string, ScannedAgent>();
  private readonly eventIds = new Map<string, Answer>();
  private readonly openRuns = new Map<RunReading, OpenRun>();
  /** The time of the last event that had one. An event without a time is ordered as if it came right after it. */
  private clock = 0;
  private position = 0;

  constructor(
    private readonly options: ScopeOptions,
    private readonly rulesFor: RulesFor,
    private readonly output: ScopeOutput,
  ) {}

  /** The agent that has a run of this id. */
  ownerOf(run: string): string | undefined {
    for (const [agent, { engine }] of this.agents) if (engine.view.ownerOf(run)) return agent;
    return undefined;
  }

  fold(sent: AnyEvent, agent: string, source: string, place: Place): void {
    const scanned = this.agentNamed(agent);
    const { engine, ids } = scanned;
    const { rules } = engine;
    const warn = (message: string, kind: "problem" | "warning" | "notice"): void => {
      if (!scanned.warnings.has(message)) this.output[kind]({ source, ...place, message });
      scanned.warnings.add(message);
    };
    this.clock = sent.time ?? this.clock;
    // Readers sort a run's events, but only within a window. A subagent's file may well be read after its parent's end.
    const isMisplaced =
      sent.type !== "run_end" &&
      sent.type !== "feedback" &&
      (senderTimeOf(sent) ?? Infinity) < (engine.view.ownerOf(sent.run ?? "")?.latestSenderTime ?? 0);
    const outcome = engine.record(sent, { isPast: true, runOnly: true, ids, others: this.othersAt(place) });
    const { event, fate, run, effects, abandoned } = outcome;
    if (fate === "duplicate") {
      warn(REPEATED_ID, "warning");
      return;
    }
    for (const each of abandoned ?? []) this.abandon(each, rules);
    if (effects.warning) warn(effects.warning, "notice");
    if (isMisplaced) warn(MISPLACED, "warning");
    if (abandoned) warn(describeAbandoned(agent, rules.settings.limits.maxOpenRuns), "warning");
    if (fate === "refused") {
      warn(describeRefusal(agent, rules.settings.limits.maxOpenRuns), "problem");
      return;
    }
    const { time } = event;
    if (isEvent(event, "feedback")) {
      this.output.feedback({ source, ...place, agent: event.agent, run: event.run ?? "", score: event.score, time });
    }
    const open = run && (this.openRuns.get(run) ?? this.openRun(run, agent, source, place));
    const failed = outcome.finished && failedCallOf(outcome.finished, rules.settings);
    const order: EventOrder =
      run && open
        ? this.report(open, { run, effects }, { time, place, failed }, this.clock)
        : [this.clock, source, this.position++];
    const given = quotedVerdict(event) ?? outcome.given;
    if (open && given !== "allow") open.digest.row.given = strongerVerdict(open.digest.row.given ?? given, given);
    if (fate === "agent") this.output.step(agent, order, { time, place, signals: effects.signals });
    if (event.type === "run_end" && run && open) {
      this.closeRun(open, run, rules);
      this.forgetOldRuns(scanned);
    }
    this.options.observe?.({ event, outcome, agent, rules, source, order, digest: open?.digest, scope: this });
  }

  /** No more events will come. Runs that have not ended stay `open`. */
  close(): void {
    const { now } = this.options;
    for (const { engine } of this.agents.values()) {
      for (const ticked of now === undefined ? [] : engine.apply({ command: "tick", time: now, runOnly: true }).runs) {
        const open = this.openRuns.get(ticked.run);
        if (open) this.report(open, ticked, { time: now, isTick: true }, now);
      }
      for (const left of engine.apply({ command: "endOfTrace", runOnly: true }).runs) this.abandon(left, engine.rules);
    }
  }

  private agentNamed(agent: string): ScannedAgent {
    let known = this.agents.get(agent);
    if (known === undefined) {
      const ids = recentIds(this.eventIds, MAX_EVENT_IDS, `${this.agents.size} `);
      known = { engine: new Engine(agent, this.rulesFor(agent)), ids, endedRuns: 0, warnings: new Set() };
      this.agents.set(agent, known);
    }
    return known;
  }

  /** The scope's other agents, for the event at this place. */
  private othersAt(place: Place): OtherAgents {
    return {
      ownersOf: (run) => [...this.agents.values()].flatMap(({ engine }) => engine.view.ownerOf(run) ?? []),
      record: (copy) => {
        const outcome = this.agents.get(copy.agent)?.engine.record(copy, { isPast: true, runOnly: true });
        const { run, effects } = outcome ?? {};
        const open = run && this.openRuns.get(run);
        if (open && effects) this.report(open, { run, effects }, { time: copy.time, place }, this.clock);
        return outcome;
      },
    };
  }

  private openRun(run: RunReading, agent: string, source: string, place: Place): OpenRun {
    const digest = { ...createDigest(this.position, source, agent, run.id, place), findings: run.findings };
    const open = { digest, clock: 0, lastPlace: place };
    this.openRuns.set(run, open);
    return open;
  }

  /** Passes a step of a run on to its agent. A tick and the end of the scope have no place of their own. */
  private report(
    open: OpenRun,
    { run, effects: { signals, created, faults } }: RunEffects,
    { time, place = open.lastPlace, isTick, failed }: Partial<AgentStep>,
    clock = 0,
  ): EventOrder {
    const { number, row, places } = open.digest;
    // A finding about a batch may be made only when the next event shows that the batch is over.
    for (const finding of created) places[finding.id] = finding.step === run.step ? place : open.lastPlace;
    open.lastPlace = place;
    open.clock = Math.max(open.clock, clock);
    if (run.verdict === "stop" && !open.usedAtStop) {
      const { toolCalls, tokens, costUsd } = run.summary;
      open.usedAtStop = { toolCalls: toolCalls - (run.lastType === "tool_call" ? 1 : 0), tokens, costUsd };
    }
    for (const { detector, error } of faults) {
      const message = `the detector ${detector} failed here: ${messageOf(error)}`;
      this.output.problem({ source: row.source, ...place, message });
    }
    const order: EventOrder = [open.clock, row.source, this.position++];
    const ids = created.length > 0 ? created.map(({ id }) => id) : undefined;
    this.output.step(row.agent, order, { run: number, time, place, signals, created: ids, isTick, failed });
    return order;
  }

  private abandon(abandoned: RunEffects, rules: Rules): void {
    const { run } = abandoned;
    const open = this.openRuns.get(run);
    if (open === undefined) return;
    this.report(open, abandoned, { time: run.lastSeenAt }, run.lastSeenAt);
    this.closeRun(open, run, rules);
  }

  private closeRun({ digest, usedAtStop }: OpenRun, run: RunReading, rules: Rules): void {
    this.openRuns.delete(run);
    const { summary, session, parent, verdict, startedAt, lastSeenAt, coverage } = run;
    const { status, toolCalls, failedToolCalls, tokens } = summary;
    const { row } = digest;
    Object.assign(row, { session, parent, status, toolCalls, failedToolCalls, tokens, verdict }, costOf(summary));
    Object.assign(row, sliceOf(summary), { model: summary.model });
    if (summary.willRetry) row.willRetry = true;
    if (summary.paused) row.paused = true;
    if (run.claims) row.claims = run.claims;
    if (usedAtStop) noteStop(row, usedAtStop);
    row.startedAt = formatTime(startedAt);
    row.endedAt = status === "open" ? undefined : formatTime(lastSeenAt);
    digest.lastSeenAt = lastSeenAt;
    const wasTicked = this.options.now !== undefined && coverage.hasTimes;
    this.output.run(digest, notChecked({ ...coverage, wasTicked }, rules));
  }

  private forgetOldRuns(scanned: ScannedAgent): void {
    const share = Math.max(MIN_ENDED_RUNS, Math.floor(MAX_ENDED_RUNS / this.agents.size));
    // Forgetting looks at every open run, so it waits until as many have ended.
    if (++scanned.endedRuns < Math.max(share, this.openRuns.size)) return;
    scanned.endedRuns = 0;
    scanned.engine.apply({ command: "forget", time: this.clock, endedRuns: share });
  }
}
