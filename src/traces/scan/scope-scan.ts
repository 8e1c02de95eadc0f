import type { Outcome } from "../../core/engine/engine.js";
import { notChecked } from "../../core/engine/not-checked.js";
import type { Rules } from "../../core/engine/rules.js";
import { forgetIdleFamilies, MAX_FAMILIES, MIN_IDLE_FAMILIES } from "../../core/engine/runs/families.js";
import type { RunState } from "../../core/engine/runs/run-state.js";
import { MAX_EVENT_IDS, type RunEffects, RunTracker } from "../../core/engine/runs/run-tracker.js";
import type { AnyEvent } from "../../core/events/event.js";
import { messageOf } from "../../core/events/printable.js";
import { formatTime } from "../../core/events/time.js";
import type { Place } from "../readers/format.js";
import type { RulesFor } from "./agent-rules.js";
import { RecentIds } from "./recent-ids.js";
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
  private readonly agents = new Map<string, { tracker: RunTracker; eventIds: RecentIds }>();
  private readonly openRuns = new Map<RunState, OpenRun>();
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
    for (const [agent, { tracker }] of this.agents) {
      if (tracker.state.open.has(run) || tracker.state.ended.has(run)) return agent;
    }
    return undefined;
  }

  fold(event: AnyEvent, agent: string, source: string, place: Place): void {
    const { tracker, eventIds } = this.agentNamed(agent);
    if (event.id !== undefined && !eventIds.isNew(event.id)) return;
    // Given the id, the tracker would remember it too.
    const step = tracker.fold(event.id === undefined ? event : { ...event, id: undefined });
    const verdict = tracker.verdict(step);
    const { run, effects, abandoned } = step;
    const { time } = event;
    this.clock = time ?? this.clock;
    if (abandoned) this.abandon(abandoned, tracker.rules);
    const open = run && (this.openRuns.get(run) ?? this.openRun(run, agent, source, place));
    const order: EventOrder =
      run && open
        ? this.report(open, { run, effects }, { time, place }, this.clock)
        : [this.clock, source, this.position++];
    if (step.fate === "agent") this.output.step(agent, order, { time, place, signals: effects.signals });
    if (event.type === "run_end") {
      if (run && open) this.closeRun(open, run, tracker.rules);
      this.shareFamilies(tracker);
    }
    const { observe } = this.options;
    const { rules } = tracker;
    observe?.({ event, outcome: { ...step, verdict }, agent, rules, source, order, digest: open?.digest, scope: this });
  }

  /** No more events will come. Runs that have not ended stay `open`. */
  close(): void {
    const { now } = this.options;
    for (const { tracker } of this.agents.values()) {
      for (const ticked of now === undefined ? [] : tracker.tick(now)) {
        const open = this.openRuns.get(ticked.run);
        if (open) this.report(open, ticked, { time: now, isTick: true }, now);
      }
      for (const run of [...tracker.state.open.values()]) this.abandon(tracker.abandon(run), tracker.rules);
    }
  }

  private agentNamed(agent: string): { tracker: RunTracker; eventIds: RecentIds } {
    let known = this.agents.get(agent);
    if (known === undefined) {
      known = { tracker: new RunTracker(agent, this.rulesFor(agent)), eventIds: new RecentIds(MAX_EVENT_IDS) };
      this.agents.set(agent, known);
    }
    return known;
  }

  private openRun(run: RunState, agent: string, source: string, place: Place): OpenRun {
    const digest = { ...createDigest(this.position, source, agent, run.id, place), findings: run.findings };
    const open = { digest, clock: 0, lastPlace: place };
    this.openRuns.set(run, open);
    return open;
  }

  /** Passes a step of a run on to its agent. A tick and the end of the scope have no place of their own. */
  private report(
    open: OpenRun,
    { run, effects: { signals, created, faults } }: RunEffects,
    { time, place = open.lastPlace, isTick }: Partial<AgentStep>,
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
    this.output.step(row.agent, order, { run: number, time, place, signals, created: ids, isTick });
    return order;
  }

  private abandon(abandoned: RunEffects, rules: Rules): void {
    const { run } = abandoned;
    const open = this.openRuns.get(run);
    if (open === undefined) return;
    this.report(open, abandoned, { time: run.lastSeenAt }, run.lastSeenAt);
    this.closeRun(open, run, rules);
  }

  private closeRun({ digest, usedAtStop }: OpenRun, run: RunState, rules: Rules): void {
    this.openRuns.delete(run);
    const { summary, session, parent, verdict, startedAt, lastSeenAt, coverage } = run;
    const { status, toolCalls, failedToolCalls, tokens, costUsd } = summary;
    const { row } = digest;
    Object.assign(row, { session, parent, status, toolCalls, failedToolCalls, tokens, costUsd, verdict });
    if (summary.willRetry) row.willRetry = true;
    if (usedAtStop) noteStop(row, usedAtStop);
    row.startedAt = formatTime(startedAt);
    row.endedAt = status === "open" ? undefined : formatTime(lastSeenAt);
    digest.lastSeenAt = lastSeenAt;
    coverage.wasTicked = this.options.now !== undefined && coverage.hasTimes;
    this.output.run(digest, notChecked(coverage, rules));
  }

  /** The agents of one scope together remember about as many ended runs' families as one agent would alone. */
  private shareFamilies({ state }: RunTracker): void {
    const share = Math.max(MIN_IDLE_FAMILIES, Math.floor(MAX_FAMILIES / this.agents.size));
    if (state.families.size - state.open.size > 2 * share) forgetIdleFamilies(state, share);
  }
}
