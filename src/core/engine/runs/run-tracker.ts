import { type AnyEvent, type EventOf, SUBAGENT_COPY } from "../../events/event.js";
import { isEventType } from "../../events/event-fields.js";
import { type Finding, statedVerdict, type Verdict, type VerdictAction } from "../../events/finding.js";
import { remember } from "../../facts/bounded.js";
import { createHistory } from "../../facts/call-history.js";
import { recordAfterGap } from "../../facts/ledger/work-record.js";
import { withCost } from "../../facts/prices/estimate.js";
import { type Arrival, type Outcome, strongestToGive } from "../arrival.js";
import { type Effects, noEffects, type RunEffects } from "../effects.js";
import type { Rules } from "../rules.js";
import { openCopy, parentAgentOf } from "../subagents.js";
import { familyOf, forgetIdleFamilies, linkToParent, renewFamily } from "./families.js";
import { idleRuns, noteRefusal } from "./open-run-limit.js";
import { type Objection, RunFold } from "./run-fold.js";
import {
  createRun,
  createRunsState,
  isCopy,
  isTurn,
  type RecalledRun,
  type RunState,
  type RunsState,
} from "./run-state.js";
import { runTicks } from "./run-ticks.js";
import { noteTime, stamped } from "./run-times.js";
import { belongsToNoRun, signalsOf } from "./runless-events.js";
import { boundHistories } from "./shared-history.js";
import { mergeReplayed, sessionsForReplay } from "./shared-state.js";
import { isPauseStop, judgeOutsideRun, judgeStep } from "./verdicts.js";

/** What an event did to its run. The verdict comes once the agent level has seen it too. */
export interface RunStep extends Omit<Outcome, "verdict" | "given"> {
  run?: RunState;
  /** Why the call is to be blocked. */
  block?: string;
}

const MAX_ENDED_RUNS = 1000;

/** The run level of the engine for one agent: it finds each event's run, and folds it there. */
export class RunTracker {
  /** The fold of the run that had the last event. It is kept, since that run most likely has the next event too. */
  private latestFold: RunFold | undefined;
  /** Set while runs are judged afresh, to what they start with. */
  private carried:
    | { findings: readonly Finding[]; replayed: number; stops: Map<string, string | undefined> }
    | undefined;

  constructor(
    readonly agent: string,
    public rules: Rules,
    readonly state: RunsState = createRunsState(),
  ) {}

  fold(sent: AnyEvent, arrival: Arrival): RunStep {
    if (sent.type === SUBAGENT_COPY) return this.foldCopy(sent, arrival);
    const { open, ended } = this.state;
    const known = sent.run === undefined ? this.runFor(sent) : open.get(sent.run);
    const over = known || sent.run === undefined ? undefined : ended.get(sent.run);
    const event = stamped(sent, arrival.now);
    if (belongsToNoRun(event, known !== undefined)) {
      return { fate: "agent", event, effects: { ...noEffects(), signals: signalsOf(event, this.rules.settings) } };
    }
    if (over) return { fate: "late", event, effects: noEffects(), runId: event.run, step: ++over.step };
    if (known) return this.foldInto(known, event, noEffects(), arrival);
    // Feedback may come days after its run, which the engine has forgotten by then.
    if (event.type === "feedback") return { fate: "late", event, effects: noEffects(), runId: event.run };
    const abandoned = this.makeRoom(arrival.now ?? event.time);
    if (this.refuses(event)) return { fate: "refused", event, effects: noEffects(), runId: event.run, abandoned };
    const effects = noEffects();
    const run = this.open(event.run ?? this.freshRunId());
    effects.signals.push({ kind: "runStarted", step: 1, time: event.time });
    return { ...this.foldInto(run, event, effects, arrival), abandoned };
  }

  /** What the detectors would tell the model if an open run ended with this event. */
  review(end: EventOf<"run_end">): Objection | undefined {
    const run = this.state.open.get(end.run ?? "");
    const isHeard = run && this.rules.settings.guard.mode !== "observe" && run.ladder.stop === undefined;
    return isHeard ? this.foldOf(run, run.latestAt, noEffects()).review(end) : undefined;
  }

  verdict(step: RunStep, pauseReason?: string): Verdict {
    const { guard } = this.rules.settings;
    if (step.fate === "folded") return judgeStep(this.state, step, pauseReason, guard);
    if (step.fate !== "late" && step.fate !== "refused") return judgeOutsideRun(undefined, guard);
    return judgeOutsideRun(this.state.ended.get(step.runId ?? "")?.stop ?? pauseReason, guard);
  }

  /** A run ends as `stopped` if it was told to stop, or if its family has spent its budget and it could be told. */
  isStopped(run: RunState, canGive: VerdictAction): boolean {
    const canStop = canGive === "stop" && this.rules.settings.guard.mode === "enforce" && !isTurn(run.id);
    return run.given === "stop" || (canStop && this.state.families.get(run.root)?.stop !== undefined);
  }

  /** Gives the runs in which the tick caused anything. */
  tick(now: number, withPast: boolean): RunEffects[] {
    return [...runTicks(this.state, now, withPast)].flatMap(([run, tick]) => {
      const effects = noEffects();
      run.coverage.wasTicked = true;
      if (!isCopy(run)) this.foldOf(run, now, effects).tick(tick);
      const { created, updated, signals, faults } = effects;
      return created.length + updated.length + signals.length + faults.length > 0 ? [{ run, effects }] : [];
    });
  }

  /** Gives up on runs that never ended. Their status stays `open`. */
  abandon(isOver: (run: RunState) => boolean): RunEffects[] {
    return [...this.state.open.values()].filter(isOver).flatMap((run) => {
      const effects = noEffects();
      this.foldOf(run, run.lastSeenAt, effects).release(true);
      effects.signals.push({ kind: "runEnded", step: run.step, time: run.lastSeenAt, ...run.summary });
      this.remove(run);
      return isCopy(run) ? [] : [{ run, effects }];
    });
  }

  /** An open run goes on with its totals, but its detectors know nothing of its earlier events. */
  recall(recalled: RecalledRun): void {
    const { id, root, step, latestAt, latestSenderTime, ancestors, replayed, summary } = recalled;
    const { open, ended } = this.state;
    if (open.has(id) || ended.has(id)) return;
    if (summary.status !== "open") ended.set(id, { root, step, latestAt, latestSenderTime, ancestors, replayed });
    else if (open.size < this.rules.settings.limits.maxOpenRuns) {
      const run = Object.assign(this.open(id), recalled, { started: true });
      familyOf(this.state, run).work = recordAfterGap({ run: id, step });
    }
  }

  forgetEnded(kept: number): void {
    const { ended } = this.state;
    for (const id of [...ended.keys()].slice(0, Math.max(0, ended.size - kept))) ended.delete(id);
    forgetIdleFamilies(this.state, kept);
  }

  /** A tracker that knows nothing of these runs, to fold their events in without a trace. */
  apart(ids: ReadonlySet<string>): RunTracker {
    const { open, ended } = this.state;
    const sessions = sessionsForReplay(
      [...ids].flatMap((id) => open.get(id) ?? ended.get(id) ?? []),
      this.state.sessions,
    );
    return new RunTracker(this.agent, this.rules, { ...createRunsState(), sessions });
  }

  /** Forgets these runs and what they share, so that `foldAgain` can give them their events from the start. */
  afresh(ids: ReadonlySet<string>, findings: readonly Finding[], events: number, foldAgain: () => void): void {
    const { open, ended, families, sessions } = this.state;
    const stops = [...ids].map((id) => [id, open.get(id)?.ladder.stop ?? ended.get(id)?.stop] as const);
    const before = [...ids].flatMap((id) => open.get(id) ?? ended.get(id) ?? []);
    const replayed = events + Math.max(0, ...before.map((run) => run.replayed ?? 0));
    for (const id of ids) families.delete((open.get(id) ?? ended.get(id))?.root ?? id);
    for (const run of open.values()) if (ids.has(run.copyFor ?? run.id)) open.delete(run.id);
    for (const [id, { copyFor }] of ended) if (ids.has(copyFor ?? id)) ended.delete(id);
    this.state.sessions = sessionsForReplay(before, sessions);
    this.latestFold = undefined;
    this.carried = { findings, replayed, stops: new Map(stops) };
    try {
      foldAgain();
    } finally {
      mergeReplayed(sessions, this.state.sessions);
      this.state.sessions = sessions;
      this.latestFold = this.carried = undefined;
    }
    // A stop is final, whatever the events say now.
    for (const [id, stop] of stops) {
      const holder = open.get(id)?.ladder ?? ended.get(id);
      if (holder) holder.stop ??= stop;
    }
  }

  private foldInto(run: RunState, sent: AnyEvent, effects: Effects, arrival: Arrival): RunStep {
    const type = isEventType(sent.type) ? sent.type : undefined;
    // An event that states its verdict has been through another guard, and this one could not stop it.
    const isStopped =
      type === "run_end" && this.isStopped(run, statedVerdict(sent) ? "allow" : strongestToGive(arrival));
    let event: AnyEvent = isStopped ? { ...sent, status: "stopped" } : sent;
    const isPaused = isPauseStop(run.ladder.stop ?? this.carried?.stops.get(run.id));
    if (isStopped && isPaused) event.paused = true;
    // A sender may report a call that the pause has refused as a failure of its tool.
    if (isPaused && type === "tool_result" && run.given === "stop" && sent.ok === false && !this.carried)
      event = { ...sent, blocked: true };
    // The stored event keeps its estimate, so that a later table of prices changes no verdict.
    if (type === "model_response" && !arrival.skipsEstimate)
      event = withCost(event as EventOf<"model_response">, this.rules.settings.prices);
    run.session ??= event.session;
    run.isPast = arrival.isPast === true;
    run.lastEventNumber = ++this.state.events;
    noteTime(run, event, arrival.now);
    if (type === "run_start") {
      run.started = true;
      linkToParent(this.state, this.agent, run, event as EventOf<"run_start">, arrival.others);
      // The stored event names the agent that was found, so that a replay need not look for it.
      if (run.ancestors) event = { ...event, parentAgent: parentAgentOf(run) };
    }
    const fold = this.foldOf(run, event.time, effects);
    fold.fold(event, type);
    if (type === "run_end") this.close(run);
    else boundHistories(this.state, run, this.rules.settings.facts);
    const { call, finished, block, values } = fold;
    return { fate: "folded", event, effects, run, runId: run.id, step: run.step, call, finished, block, values };
  }

  /** Folds the event of another agent's subagent into a run of its own below the run that it works for. */
  private foldCopy(copy: AnyEvent, arrival: Arrival): RunStep {
    const { open, ended, families } = this.state;
    const { run: above = "" } = copy;
    const effects = noEffects();
    const event = openCopy(copy);
    const hasRoom = open.size < this.rules.settings.limits.maxOpenRuns;
    const run = event && (open.get(event.run) ?? (hasRoom && !ended.has(event.run) ? this.open(event.run) : undefined));
    if (run) {
      Object.assign(run, { copyFor: above, parent: above, root: (open.get(above) ?? ended.get(above))?.root ?? above });
      this.verdict(this.foldInto(run, event, effects, { ...arrival, canGive: "allow" }));
      // Its own agent has counted it, and only a stop of the whole family concerns it here.
      Object.assign(effects, { signals: [], nudge: undefined, stop: families.get(run.root)?.stop });
    }
    return { fate: "subagent", event: copy, effects, run: open.get(above), runId: above };
  }

  private foldOf(run: RunState, time: number | undefined, effects: Effects): RunFold {
    if (!this.latestFold?.isFor(run, this.rules)) {
      this.latestFold = new RunFold(this.agent, this.rules, this.state, run, effects);
    }
    return this.latestFold.begin(time, effects);
  }

  /** The run that an event without a run id joins: the latest that is open. */
  private runFor(event: AnyEvent): RunState | undefined {
    let latest: RunState | undefined;
    for (const run of this.state.open.values()) if (!isCopy(run)) latest = run;
    if (event.type !== "run_start") return latest;
    // A prompt may come just before its run's start.
    return latest && !latest.started && !latest.coverage.hasCalls && !latest.coverage.hasModelText ? latest : undefined;
  }

  private makeRoom(now: number | undefined): RunEffects[] | undefined {
    const idle = this.carried ? undefined : idleRuns(this.state, now, this.rules.settings.limits.maxOpenRuns);
    return idle && this.abandon((run) => idle.has(run));
  }

  private refuses(event: AnyEvent): boolean {
    return this.carried === undefined && noteRefusal(this.state, event, this.rules.settings.limits.maxOpenRuns);
  }

  private open(id: string): RunState {
    const run = createRun(id);
    this.state.open.set(id, run);
    // A replay brings the number that the run was given, which must not be given again.
    if (id === `#${this.state.unnamedRuns + 1}`) this.state.unnamedRuns++;
    run.replayed = this.carried?.replayed;
    run.findings = this.carried?.findings.filter((each) => each.run === id) ?? [];
    return run;
  }

  private freshRunId(): string {
    const { open, ended } = this.state;
    let id: string;
    do id = `#${++this.state.unnamedRuns}`;
    while (open.has(id) || ended.has(id));
    return id;
  }

  private close(run: RunState): void {
    const { open, ended } = this.state;
    const { root, step, latestAt, latestSenderTime, ancestors, copyFor, replayed, session, earlierJobs } = run;
    const kept = { root, step, latestAt, latestSenderTime, ancestors, copyFor, replayed, session, earlierJobs };
    this.remove(run);
    remember(ended, run.id, { ...kept, stop: run.ladder.stop }, MAX_ENDED_RUNS);
    renewFamily(this.state, run);
    // A subagent's last event is its parent's sign of life too, also once the subagent has ended.
    const parent = run.parent === undefined ? undefined : open.get(run.parent);
    if (parent && run.lastSeenAt !== undefined) parent.lastSeenAt = Math.max(parent.lastSeenAt ?? 0, run.lastSeenAt);
  }

  /** Callers may hold on to the run's reading, which must not keep its memory alive. */
  private remove(run: RunState): void {
    this.state.open.delete(run.id);
    this.latestFold = undefined;
    run.history = createHistory();
    run.wasted = { steps: [] };
    run.detectors.clear();
  }
}
