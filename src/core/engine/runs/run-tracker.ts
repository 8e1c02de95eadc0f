import { type AnyEvent, type EventOf, isEvent } from "../../events/event.js";
import { knownType } from "../../events/event-fields.js";
import { VERDICT_RANK, type Verdict } from "../../events/finding.js";
import { remember } from "../../facts/bounded.js";
import type { Call } from "../../facts/call.js";
import type { FinishedCall } from "../../facts/finished-call.js";
import { hashJson } from "../../facts/hash.js";
import { type Effects, noEffects, send } from "../effects.js";
import type { Rules } from "../rules.js";
import { familyOf, renewFamily } from "./families.js";
import { ALLOW, askToFinish, oweNudge, verdictFor } from "./guard.js";
import { RunFold } from "./run-fold.js";
import { createRun, createRunsState, isTurn, type RunState, type RunsState } from "./run-state.js";
import { runTicks } from "./run-ticks.js";
import { boundHistories } from "./shared-history.js";

/** What one event did to its run. */
export interface RunStep {
  /** `agent`: it belongs to no run. `late`: its run has ended. `duplicate`: its id was seen before. */
  fate: "folded" | "agent" | "late" | "duplicate";
  effects: Effects;
  /** Set when it was folded. */
  run?: RunState;
  runId?: string;
  step?: number;
  call?: Call;
  finished?: FinishedCall;
  block?: string;
  /** The event's id, as it is remembered. */
  eventKey?: string;
  /** A run that was given up to make room for this one. */
  abandoned?: RunEffects;
  /** Unknown until the agent level has seen the step too. */
  verdict?: Verdict;
}

export interface RunEffects {
  run: RunState;
  effects: Effects;
}

const MAX_OPEN_RUNS = 1000;
const MAX_ENDED_RUNS = 1000;
export const MAX_EVENT_IDS = 10_000;

function needsNoRun(event: AnyEvent): boolean {
  return event.type === "heartbeat" || (isEvent(event, "memory") && event.op === "snapshot");
}

function noteTime(run: RunState, time: number): void {
  run.startedAt ??= time;
  if (time > (run.lastSeenAt ?? -1)) run.lastSeenAt = time;
}

/** The run level of the engine for one agent: it finds each event's run, folds it there, and gives the verdict. */
export class RunTracker {
  /** That of the run which had the last event, and most likely has the next. */
  private latestFold: RunFold | undefined;

  constructor(
    readonly agent: string,
    public rules: Rules,
    readonly state: RunsState = createRunsState(),
  ) {}

  fold(event: AnyEvent): RunStep {
    const { id, run: runId, time } = event;
    const type = knownType(event.type);
    const effects = noEffects();
    const eventKey = id !== undefined && id.length > 64 ? hashJson(id) : id;
    if (this.isDuplicate(eventKey)) return { fate: "duplicate", effects, eventKey };
    const { open, ended } = this.state;
    let run = runId === undefined ? this.runFor(event) : open.get(runId);
    const over = run || runId === undefined ? undefined : ended.get(runId);
    if (over) return { fate: "late", effects, runId, step: ++over.step, eventKey };

    if (type === "memory") {
      const { op, key, entries, stale } = event as EventOf<"memory">;
      send(effects, { kind: "memory", time, op, key: key && hashJson(key), entries, stale });
    }
    if (!run && runId === undefined && needsNoRun(event)) {
      send(effects, { kind: "heartbeat", time });
      return { fate: "agent", effects };
    }
    const abandoned = !run && open.size >= MAX_OPEN_RUNS ? this.abandonIdlest() : undefined;
    run ??= this.openRun(event, effects);
    run.session ??= event.session;
    if (time !== undefined) noteTime(run, time);
    if (type === "run_start") this.start(run, event as EventOf<"run_start">);
    const fold = this.foldOf(run, time, effects);
    fold.fold(event, type);
    if (type === "run_end") this.close(run);
    else boundHistories(open, run, this.rules.settings.facts);
    const { call, finished, block } = fold;
    return {
      fate: "folded",
      effects,
      run,
      runId: run.id,
      step: run.step,
      call,
      finished,
      block,
      abandoned,
      eventKey,
      verdict: undefined,
    };
  }

  /** The guard's answer. It comes after the agent level has seen the step, which may have a reason to stop of its own. */
  verdict(step: RunStep, pauseReason?: string): Verdict {
    const { recentEventIds } = this.state;
    const { eventKey } = step;
    const earlier = eventKey === undefined ? undefined : recentEventIds.get(eventKey);
    if (step.fate === "duplicate") return typeof earlier === "object" ? { ...earlier } : ALLOW;
    const verdict = step.fate === "late" ? this.judgeLate(step, pauseReason) : this.judge(step, pauseReason);
    if (eventKey !== undefined && verdict !== ALLOW) recentEventIds.set(eventKey, { ...verdict });
    return verdict;
  }

  /** Whether an open run must end as `stopped`: it was told to stop, or its family has spent its budget. */
  isStopped(run: RunState): boolean {
    const isEnforced = this.rules.settings.guard.mode === "enforce";
    const isSpent = isEnforced && this.state.families.get(run.root)?.stop !== undefined;
    return !isTurn(run.id) && (run.verdict === "stop" || isSpent);
  }

  tick(now: number): RunEffects[] {
    return [...runTicks(this.state, now)].map(([run, tick]) => {
      const effects = noEffects();
      run.coverage.wasTicked = true;
      this.foldOf(run, now, effects).tick(tick);
      return { run, effects };
    });
  }

  /** Gives up on a run that never ended. It stays `open`. */
  abandon(run: RunState): RunEffects {
    const effects = noEffects();
    this.foldOf(run, run.lastSeenAt, effects).release(true);
    this.latestFold = undefined;
    send(effects, { kind: "runEnded", step: run.step, time: run.lastSeenAt, ...run.summary });
    this.state.open.delete(run.id);
    return { run, effects };
  }

  /** The run that an event without a run id joins. */
  latestOpenRun(): RunState | undefined {
    let latest: RunState | undefined;
    for (const run of this.state.open.values()) latest = run;
    return latest;
  }

  private foldOf(run: RunState, time: number | undefined, effects: Effects): RunFold {
    if (!this.latestFold?.isFor(run, this.rules)) {
      this.latestFold = new RunFold(this.agent, this.rules, this.state, run, effects);
    }
    return this.latestFold.begin(time, effects);
  }

  private judge({ run, effects, call, block }: RunStep, pauseReason: string | undefined): Verdict {
    if (run === undefined || !run.coverage.isOpen) return ALLOW;
    const { guard } = this.rules.settings;
    // Below `enforce` nothing was really stopped, so nothing is final.
    let stop = effects.stop ?? pauseReason;
    if (guard.mode === "enforce") {
      if (effects.stop) familyOf(this.state, run).stop ??= effects.stop;
      run.ladder.stop ??= this.state.families.get(run.root)?.stop ?? pauseReason;
      stop = run.ladder.stop;
    } else if (call && effects.stop) {
      oweNudge(run.ladder, call, askToFinish(effects.stop));
    }
    if (stop === undefined && block === undefined && effects.nudge === undefined) return ALLOW;
    const verdict = verdictFor({ stop, block, nudge: effects.nudge }, call !== undefined, guard);
    if (VERDICT_RANK[verdict.action] > VERDICT_RANK[run.verdict]) run.verdict = verdict.action;
    return verdict;
  }

  /** No rule sees a late event, but ending a run must be no way around a stop or a pause. */
  private judgeLate({ runId = "" }: RunStep, pauseReason: string | undefined): Verdict {
    return verdictFor({ stop: this.state.ended.get(runId)?.stop ?? pauseReason }, true, this.rules.settings.guard);
  }

  private runFor(event: AnyEvent): RunState | undefined {
    const latest = this.latestOpenRun();
    if (event.type !== "run_start") return latest;
    // A prompt may come just before its run's start.
    return latest && !latest.started && !latest.coverage.hasCalls && !latest.coverage.hasModelText ? latest : undefined;
  }

  private isDuplicate(key: string | undefined): boolean {
    if (key === undefined) return false;
    if (this.state.recentEventIds.has(key)) return true;
    remember(this.state.recentEventIds, key, true, MAX_EVENT_IDS);
    return false;
  }

  private openRun(event: AnyEvent, effects: Effects): RunState {
    const run = createRun(event.run ?? this.freshRunId());
    this.state.open.set(run.id, run);
    send(effects, { kind: "runStarted", step: 1, time: event.time });
    return run;
  }

  freshRunId(): string {
    const { open, ended } = this.state;
    let id: string;
    do id = `#${++this.state.unnamedRuns}`;
    while (open.has(id) || ended.has(id));
    return id;
  }

  private start(run: RunState, { parent }: EventOf<"run_start">): void {
    run.started = true;
    if (parent === undefined || parent === run.id || run.parent !== undefined) return;
    run.parent = parent;
    run.root = (this.state.open.get(parent) ?? this.state.ended.get(parent))?.root ?? parent;
  }

  private close(run: RunState): void {
    const { open, ended } = this.state;
    open.delete(run.id);
    this.latestFold = undefined;
    remember(ended, run.id, { root: run.root, step: run.step, stop: run.ladder.stop }, MAX_ENDED_RUNS);
    renewFamily(this.state, run);
    // Its parent has not been silent for longer than it has.
    const parent = run.parent === undefined ? undefined : open.get(run.parent);
    if (parent && run.lastSeenAt !== undefined) parent.lastSeenAt = Math.max(parent.lastSeenAt ?? 0, run.lastSeenAt);
  }

  private abandonIdlest(): RunEffects {
    const runs = [...this.state.open.values()];
    return this.abandon(
      runs.reduce((idlest, run) => ((run.lastSeenAt ?? 0) < (idlest.lastSeenAt ?? 0) ? run : idlest)),
    );
  }
}
