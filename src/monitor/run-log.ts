import type { Outcome } from "../engine/engine.js";
import { notChecked } from "../engine/not-checked.js";
import type { Rules } from "../engine/rules.js";
import type { RunState } from "../engine/run-state.js";
import { type RunRecord, runRecord, Timeline } from "../engine/timeline.js";
import type { AnyEvent } from "../events/event.js";
import { type ReportOptions, renderReport } from "../reports/forensic/report.js";

const MAX_EVENTS = 2000;
const MAX_CHILDREN = 200;

/** What the library keeps of a run beside the engine's state, so that it can be reported on, also after its end. */
export class RunLog {
  private readonly timeline = new Timeline(MAX_EVENTS);
  private readonly children: RunLog[] = [];

  constructor(readonly state: RunState) {}

  add(event: AnyEvent, outcome: Outcome): void {
    this.timeline.add(event, outcome);
  }

  adopt(child: RunLog): void {
    if (this.children.length < MAX_CHILDREN) this.children.push(child);
  }

  record(agent: string, rules: Rules): RunRecord {
    return {
      ...runRecord(agent, this.state, this.timeline),
      replayed: false,
      notChecked: notChecked(this.state.coverage, rules),
      children: this.children.map((child) => child.record(agent, rules)),
    };
  }
}

/** A run whose start was refused has no log. */
export function reportOn(log: RunLog | undefined, agent: string, rules: Rules, options?: ReportOptions): string {
  return renderReport(log ? [log.record(agent, rules)] : [], options);
}
