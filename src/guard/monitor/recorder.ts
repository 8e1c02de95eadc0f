import { type Effects, noEffects } from "../../core/engine/effects.js";
import type { Command, Engine, Outcome } from "../../core/engine/engine.js";
import type { Rules } from "../../core/engine/rules.js";
import { ALLOW } from "../../core/engine/runs/guard.js";
import { type AnyEvent, isEvent } from "../../core/events/event.js";
import { parseEvent } from "../../core/events/parse-event.js";
import type { Announcer } from "./announcer.js";
import { OpenLogs } from "./open-logs.js";
import { RunLog } from "./run-log.js";

/** What came of recording an event. `problem` says why it was refused. */
export type Recorded = Outcome & { problem?: string; log?: RunLog };

/** The one door into a live engine: it validates, stamps the time, announces, and never throws. */
export class Recorder {
  /** Sees every event with what came of it, before any listener can record the next. */
  onEvent: ((event: AnyEvent, outcome: Outcome) => void) | undefined;
  private readonly logs = new OpenLogs();

  constructor(
    readonly engine: Engine,
    readonly announcer: Announcer,
    readonly now: () => number,
    /** Whether events that name another agent are refused. */
    private readonly isNamed: boolean,
    private readonly onRecord: () => void,
  ) {}

  get rules(): Rules {
    return this.engine.runs.rules;
  }

  /** `log` is that of the event's run, for when the run may have ended. */
  record(input: unknown, log?: RunLog): Recorded {
    try {
      const parsed = parseEvent(input, this.rules.settings.limits);
      if (parsed.event === undefined) return this.refuse(parsed.problem);
      const { event, warning } = parsed;
      if (this.isNamed && event.agent !== undefined && event.agent !== this.engine.agent) {
        return this.refuse(`it is from the agent "${event.agent}", which needs a monitor of its own`);
      }
      if (warning) this.announcer.logOnce("warn", warning);
      return this.fold(event, log);
    } catch (error) {
      this.announcer.fault("an event could not be recorded, and was let through", error);
      return { fate: "agent", effects: noEffects(), verdict: ALLOW, problem: "an internal fault" };
    }
  }

  apply(command: (time: number) => Command, beforeAnnouncing?: () => void): Effects {
    try {
      const effects = this.engine.apply(command(this.now()));
      beforeAnnouncing?.();
      this.announcer.announce(effects, this.rules.settings.health);
      return effects;
    } catch (error) {
      this.announcer.fault("an internal fault", error);
      return noEffects();
    }
  }

  /** The log of an open run. After a restore it starts empty. */
  logOf(run: string): RunLog | undefined {
    const state = this.engine.runs.state.open.get(run);
    if (state && !this.logs.has(run)) this.logs.set(run, new RunLog(state));
    return this.logs.get(run);
  }

  private fold(event: AnyEvent, known: RunLog | undefined): Recorded {
    const { engine, logs } = this;
    event.time ??= this.now();
    if (isEvent(event, "run_end")) {
      const run = event.run === undefined ? engine.runs.latestOpenRun() : engine.runs.state.open.get(event.run);
      if (run && engine.runs.isStopped(run)) event.status = "stopped";
    }
    const outcome: Recorded = engine.record(event);
    const { run, abandoned } = outcome;
    const log = run ? (logs.get(run.id) ?? new RunLog(run)) : known;
    if (run && event.type === "run_end") logs.delete(run.id);
    else if (run && log) logs.set(run.id, log);
    if (abandoned) logs.delete(abandoned.run.id);
    if (log && run?.parent !== undefined && run.step === 1) logs.get(run.parent)?.adopt(log);
    if (log && outcome.fate !== "duplicate") logs.append(log, event, outcome);
    outcome.log = log;
    this.onEvent?.(event, outcome);
    if (outcome.fate === "late" && event.type === "run_start") {
      this.announcer.fault(`the run "${event.run}" has ended, so it is not watched again; give each attempt a new id`);
    }
    this.announcer.announce(outcome.effects, this.rules.settings.health);
    this.onRecord();
    return outcome;
  }

  private refuse(problem: string): Recorded {
    this.announcer.fault(`an event was refused: ${problem}`);
    return { fate: "agent", effects: noEffects(), verdict: ALLOW, problem };
  }
}
