import type { Arrival, Outcome } from "../../core/engine/arrival.js";
import type { Command } from "../../core/engine/commands.js";
import { type Effects, noEffects } from "../../core/engine/effects.js";
import type { Engine } from "../../core/engine/engine.js";
import type { FamilyLog } from "../../core/engine/replay.js";
import type { Rules } from "../../core/engine/rules.js";
import { ALLOW } from "../../core/engine/runs/guard.js";
import { describeAbandoned, describeRefusal } from "../../core/engine/runs/open-run-limit.js";
import type { Objection } from "../../core/engine/runs/run-fold.js";
import { parentAgentOf } from "../../core/engine/subagents.js";
import { type AnyEvent, isEvent, type RunSlice } from "../../core/events/event.js";
import { gapInPlaceOf } from "../../core/events/gap.js";
import { parseEvent } from "../../core/events/parse-event.js";
import { withDefaults } from "../../core/events/slice.js";
import type { Announcer } from "./announcer.js";
import type { Neighbours } from "./neighbours.js";
import { OpenLogs } from "./open-logs.js";
import { RunLog } from "./run-log.js";
import { TimedFamilies, type TimedFamily } from "./timed-families.js";

/** What came of recording an event. `problem` says why it was refused. */
export type Recorded = Pick<Outcome, "verdict" | "effects"> & { problem?: string; log?: RunLog };

/** An agent waits for each replay, so a run that is out of order throughout is in the end judged as it comes. */
const MAX_REPLAYED = 100_000;

/** Stands between a live agent and its engine: it validates, keeps the runs' logs, announces, and never throws. */
export class Recorder {
  /** Sees every event that was taken, before any listener can record the next. */
  onEvent: ((outcome: Outcome) => void) | undefined;
  neighbours: Neighbours | undefined;
  /** For the runs that do not give their own. */
  slice: RunSlice = {};
  private readonly logs = new OpenLogs();
  private readonly families = new TimedFamilies();

  constructor(
    readonly engine: Engine,
    readonly announcer: Announcer,
    readonly now: () => number,
    /** Whether events that name another agent are refused. */
    private readonly isNamed: boolean,
    private readonly onRecord: () => void,
  ) {}

  get rules(): Rules {
    return this.engine.rules;
  }

  /** `log` is that of the event's run, for when the run may have ended. */
  record(input: unknown, log?: RunLog): Recorded {
    try {
      const parsed = parseEvent(input, this.rules.settings.limits);
      if (parsed.event === undefined) {
        this.noteGap(input, log);
        return this.refuse(parsed.problem);
      }
      const { event, warning } = parsed;
      if (this.isNamed && event.agent !== undefined && event.agent !== this.engine.agent) {
        return this.refuse(`it is from the agent "${event.agent}", which needs a monitor of its own`);
      }
      if (warning) this.announcer.logOnce("warn", warning);
      return this.fold(isEvent(event, "run_start") ? withDefaults(event, this.slice) : event, log);
    } catch (error) {
      this.announcer.fault("an event could not be recorded, and was let through", error);
      return { effects: noEffects(), verdict: ALLOW, problem: "an internal fault" };
    }
  }

  review(run: string, reply: unknown): Objection | undefined {
    try {
      return typeof reply === "string" ? this.engine.review(run, reply) : undefined;
    } catch (error) {
      this.announcer.fault("a reply could not be reviewed, and was let through", error);
      return undefined;
    }
  }

  /** Takes the copy of an event of a subagent that another monitor watches. */
  recordCopy(copy: AnyEvent): Recorded {
    return this.fold(copy, undefined);
  }

  apply(command: (time: number) => Command): Effects {
    try {
      const applied = this.engine.apply(command(this.now()));
      for (const { run } of applied.runs) if (!this.engine.view.openRun(run.id)) this.close(run.id);
      this.announcer.announce(applied, this.rules.settings.health);
      return applied;
    } catch (error) {
      this.announcer.fault("an internal fault", error);
      return noEffects();
    }
  }

  /** The log of an open run. After a restore it starts empty. */
  logOf(id: string): RunLog | undefined {
    const run = this.engine.view.openRun(id);
    if (run && !this.logs.has(id)) this.logs.set(id, new RunLog(this.engine, run));
    return this.logs.get(id);
  }

  private fold(event: AnyEvent, known: RunLog | undefined): Recorded {
    const { engine, announcer } = this;
    const { limits, health } = this.rules.settings;
    const arrival: Arrival = { now: this.now(), others: this.neighbours };
    const isOutOfOrder = engine.view.isOutOfOrder(event) && !engine.hasSeen(event);
    const kept = isOutOfOrder ? this.familyOf(event) : undefined;
    if (isOutOfOrder && !kept) {
      announcer.logOnce("warn", "an event came out of order, and too little of its run is kept to put it in its place");
    }
    const outcome = kept ? this.replay(kept.family, kept.log, event, arrival) : engine.record(event, arrival);
    const { fate, verdict, effects, abandoned } = outcome;
    for (const { run } of abandoned ?? []) this.close(run.id);
    if (abandoned) announcer.logOnce("warn", describeAbandoned(engine.agent, limits.maxOpenRuns));
    const isTaken = fate !== "duplicate" && fate !== "refused";
    let log = kept?.family.logs.get(event.run ?? "") ?? known;
    if (fate === "subagent") this.families.addCopy(engine.view.ownerOf(event.run ?? "")?.root, event);
    else if (isTaken && !kept) {
      log = this.log(outcome, known);
      // A run's start may come after its first event, and only then tell its family.
      if (log && (outcome.step === 1 || event.type === "run_start")) {
        const { id, root } = log.run;
        this.families.opened(log, event.time !== undefined && (root === id || !engine.view.ownerOf(root)));
      }
      if (fate === "folded" && event.type === "run_end") this.close(outcome.runId ?? "");
    }
    if (isTaken) this.onEvent?.(outcome);
    if (fate === "late" && event.type === "run_start") {
      announcer.fault(`the run "${event.run}" has ended, so it is not watched again; give each attempt a new id`);
    }
    announcer.announce(effects, health);
    this.onRecord();
    if (fate === "refused") return { ...this.refuse(describeRefusal(engine.agent, limits.maxOpenRuns)), verdict };
    return { verdict, effects, log };
  }

  /** Adds the event to its run's log, which is `known` if the run has ended or is being judged afresh. */
  private log(outcome: Outcome, known: RunLog | undefined): RunLog | undefined {
    const { logs } = this;
    const { run, event } = outcome;
    const log = run ? (logs.get(run.id) ?? new RunLog(this.engine, run)) : known;
    if (log === undefined) return undefined;
    if (run) logs.set(run.id, log);
    if (run?.parent !== undefined && event.type === "run_start") {
      const agent = parentAgentOf(run);
      (agent === undefined ? logs.get(run.parent) : this.neighbours?.logOf({ agent, run: run.parent }))?.adopt(log);
    }
    logs.append(log, outcome);
    return log;
  }

  private close(run: string): void {
    const log = this.logs.get(run);
    this.logs.delete(run);
    if (log) this.families.closed(log);
  }

  private familyOf({ run = "", parent }: AnyEvent): ReturnType<TimedFamilies["get"]> {
    const { view } = this.engine;
    const owner = view.ownerOf(run) ?? (typeof parent === "string" ? view.ownerOf(parent) : undefined);
    return owner && (owner.replayed ?? 0) < MAX_REPLAYED ? this.families.get(owner.root) : undefined;
  }

  /** Gives the event's outcome, with all the effects that the replay had. */
  private replay(family: TimedFamily, kept: FamilyLog, event: AnyEvent, arrival: Arrival): Outcome {
    const { outcomes, timeline, effects } = this.engine.replay(kept, [event], arrival);
    for (const outcome of timeline) {
      const { run, runId = "", step, fate } = outcome;
      const known = family.logs.get(runId);
      if (fate === "subagent") continue;
      if (known && run && step === 1) this.logs.set(runId, known).get(runId)?.restart(run);
      const log = this.log(outcome, known);
      if (log) family.logs.set(runId, log);
    }
    for (const id of family.logs.keys()) if (!this.engine.view.openRun(id)) this.logs.delete(id);
    return { ...(outcomes[0] as Outcome), effects };
  }

  /** An invalid event leaves a gap in its run, if that is open. */
  private noteGap(invalid: unknown, log: RunLog | undefined): void {
    const { view, agent } = this.engine;
    const gap = gapInPlaceOf(invalid, this.rules.settings.limits);
    if (gap === undefined || (this.isNamed && (gap.agent ?? agent) !== agent)) return;
    if (gap.run === undefined ? view.openRuns().length > 0 : view.openRun(gap.run)) this.fold(gap, log);
  }

  private refuse(problem: string): Recorded {
    this.announcer.fault(`an event was refused: ${problem}`);
    return { effects: noEffects(), verdict: ALLOW, problem };
  }
}
