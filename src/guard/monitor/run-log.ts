import type { Outcome } from "../../core/engine/engine.js";
import { notChecked } from "../../core/engine/not-checked.js";
import type { Rules } from "../../core/engine/rules.js";
import type { RunState } from "../../core/engine/runs/run-state.js";
import { type RunRecord, Timeline } from "../../core/engine/timeline.js";
import type { AnyEvent } from "../../core/events/event.js";
import { counted } from "../../core/events/excerpt.js";
import { type ReportOptions, renderReport } from "../../traces/reports/forensic/report.js";

const MAX_CHILDREN = 200;
/** Stand for the memory of a run's state, and of each call that it remembers. */
const RUN_CHARS = 4000;
const CALL_CHARS = 400;

/** What the library keeps of a run beside the engine's state, so that it can be reported on, also after its end. */
export class RunLog {
  children: RunLog[] = [];
  private readonly timeline = new Timeline();
  private unkeptChildren = 0;

  constructor(readonly state: RunState) {}

  /** The subagents below it that were too many to keep. */
  get omittedRuns(): number {
    return this.children.reduce((sum, child) => sum + child.omittedRuns, this.unkeptChildren);
  }

  /** Roughly the memory that it alone holds. While its run is open, the state is the engine's. */
  get chars(): number {
    const { history, coverage } = this.state;
    const ownState = coverage.isOpen ? 0 : history.seen.size * CALL_CHARS + history.unhashedChars;
    return RUN_CHARS + ownState + this.timeline.chars;
  }

  add(event: AnyEvent, outcome: Outcome): void {
    this.timeline.add(event, outcome);
  }

  adopt(child: RunLog): void {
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

  record(agent: string, rules: Rules): RunRecord {
    const { id, session, parent, summary, verdict, findings, startedAt, lastSeenAt, coverage, step } = this.state;
    const { status, toolCalls, failedToolCalls, tokens, costUsd } = summary;
    const contents = this.timeline.contents();
    // After a restore, the log lacks the steps before the snapshot.
    const omittedEvents = Math.max(contents.omittedEvents, step - contents.timeline.length);
    return {
      ...{ agent, rules, run: id, session, parent, status, verdict, startedAt, lastSeenAt },
      ...{ toolCalls, failedToolCalls, tokens, costUsd, findings, ...contents, omittedEvents },
      replayed: false,
      notChecked: notChecked(coverage, rules),
      children: this.children.map((child) => child.record(agent, rules)),
    };
  }
}

/** A run whose start was refused has no log. */
export function reportOn(log: RunLog | undefined, agent: string, rules: Rules, options?: ReportOptions): string {
  const omitted = log?.omittedRuns ?? 0;
  const note = `It leaves out ${counted(omitted, "subagent")}, since there were too many to keep.`;
  return renderReport(log ? [log.record(agent, rules)] : [], options, omitted > 0 ? [note] : []);
}
