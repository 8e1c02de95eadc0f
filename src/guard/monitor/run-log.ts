import type { Outcome } from "../../core/engine/arrival.js";
import type { Engine } from "../../core/engine/engine.js";
import { notChecked } from "../../core/engine/not-checked.js";
import type { RunReading } from "../../core/engine/runs/run-state.js";
import { type RunRecord, Timeline } from "../../core/engine/timeline.js";
import { costOf } from "../../core/events/cost.js";
import type { AnyEvent } from "../../core/events/event.js";
import { counted } from "../../core/events/excerpt.js";
import { type ReportOptions, renderReport } from "../../traces/reports/forensic/report.js";

const MAX_CHILDREN = 200;
/** Stands for the memory that a run takes beside its events. */
const RUN_CHARS = 4000;

/** An event with its place among all that the process has logged. */
export interface NumberedEvent {
  event: AnyEvent;
  number: number;
}

let lastNumber = 0;

export function nextNumber(): number {
  return ++lastNumber;
}

/** What the library keeps of a run beside the engine's state, so that it can be reported on, also after its end. */
export class RunLog {
  children: RunLog[] = [];
  private timeline = new Timeline();
  private unkeptChildren = 0;

  constructor(
    private readonly engine: Engine,
    public run: RunReading,
  ) {}

  /** The subagents below it that were too many to keep. */
  get omittedRuns(): number {
    return this.children.reduce((sum, child) => sum + child.omittedRuns, this.unkeptChildren);
  }

  /** Roughly the memory that it holds. */
  get chars(): number {
    return RUN_CHARS + this.timeline.chars;
  }

  add(outcome: Outcome): void {
    this.timeline.add(outcome, nextNumber());
  }

  /** All the run's events with the verdicts that they got, unless some have been dropped or cut. */
  events(): NumberedEvent[] | undefined {
    const { timeline } = this.timeline.contents();
    if (this.timeline.isShortened || timeline.filter(({ late }) => !late).length < this.run.step) return undefined;
    return timeline.map(({ event, given, number = 0 }) => ({
      event: { ...event, run: this.run.id, verdict: given },
      number,
    }));
  }

  /** The run is being judged afresh, and all its events will be added again. */
  restart(run: RunReading): void {
    this.run = run;
    this.timeline = new Timeline();
  }

  adopt(child: RunLog): void {
    if (this.children.includes(child)) return;
    if (this.children.length < MAX_CHILDREN) this.children.push(child);
    else this.unkeptChildren++;
  }

  disown(dropped: ReadonlySet<RunLog>): void {
    for (const child of this.children) if (dropped.has(child)) this.unkeptChildren += 1 + child.omittedRuns;
    this.children = this.children.filter((child) => !dropped.has(child));
  }

  forgetSteps(): void {
    this.timeline.forget();
  }

  record(): RunRecord {
    const { agent, rules } = this.engine;
    const {
      id,
      session,
      parent,
      summary,
      verdict,
      findings,
      startedAt,
      latestAt: lastSeenAt,
      coverage,
      step,
    } = this.run;
    const { status, toolCalls, failedToolCalls, tokens } = summary;
    const contents = this.timeline.contents();
    // After a restore, the log lacks the steps before the snapshot.
    const omittedEvents = Math.max(contents.omittedEvents, step - contents.timeline.length);
    return {
      ...{ agent, rules, run: id, session, parent, status, verdict, startedAt, lastSeenAt },
      ...{ toolCalls, failedToolCalls, tokens, ...costOf(summary), findings, ...contents, omittedEvents },
      given: this.run.given,
      claims: this.run.claims,
      notChecked: notChecked(coverage, rules),
      children: this.children.map((child) => child.record()),
    };
  }
}

/** A run whose start was refused has no log. */
export function reportOn(log: RunLog | undefined, options?: ReportOptions): string {
  const omitted = log?.omittedRuns ?? 0;
  const note = `It leaves out ${counted(omitted, "subagent")}, since there were too many to keep.`;
  return renderReport(log ? [log.record()] : [], options, omitted > 0 ? [note] : []);
}
