import type { RunRecord, TimelineEntry } from "../../../core/engine/timeline.js";
import { type EventOf, type EventType, isEvent } from "../../../core/events/event.js";
import { badge, type Inline, joined, link, type Span, type Tone } from "./document.js";
import { givenVerdict } from "./interventions.js";
import { TraceText } from "./trace-text.js";

const STATUS_TONES: Record<RunRecord["status"], Tone> = {
  ok: "good",
  error: "high",
  stopped: "high",
  cancelled: "neutral",
  open: "neutral",
};

/** A run in its place in a report. */
export class ReportedRun {
  /** If the agent got any verdict, this holds those that it got in place of those that the rules called for. */
  readonly record: RunRecord;
  /** No verdict reached the agent, so the record's verdicts only would have been given. */
  readonly wouldHave: boolean;
  readonly text: TraceText;
  readonly anchor: string;
  /** Absent when the report holds no other run. */
  name: string | undefined;

  constructor(
    record: RunRecord,
    number: number,
    readonly parent: ReportedRun | undefined,
  ) {
    this.wouldHave = record.given === "allow";
    this.record = this.wouldHave ? record : asGiven(record);
    this.text = new TraceText(record.rules.settings);
    this.anchor = `run-${number}`;
    this.name = `Run ${number}`;
  }

  get link(): Inline {
    return this.name === undefined ? [] : [link(this.name, this.anchor)];
  }

  get status(): Span {
    return badge(this.record.status, STATUS_TONES[this.record.status]);
  }

  stepAnchor(step: number): string {
    return `${this.anchor}-step-${step}`;
  }

  stepLink(step: number): Span {
    return link(String(step), this.stepAnchor(step));
  }

  /** "step 4", or "step 4 of run 2". */
  place(step: number): Span {
    return link(`step ${step}${this.name ? ` of ${this.name.toLowerCase()}` : ""}`, this.stepAnchor(step));
  }

  /** "2, 4, 6", with the middle of a long list left out. */
  stepLinks(steps: readonly number[], max: number): Inline {
    const links = steps.map((step) => this.stepLink(step));
    return joined(links.length > max ? [...links.slice(0, max - 2), "…", links.at(-1)] : links, ", ");
  }

  eventsOf<Type extends EventType>(type: Type): (TimelineEntry & { event: EventOf<Type> })[] {
    return this.record.timeline.filter((entry): entry is TimelineEntry & { event: EventOf<Type> } =>
      isEvent(entry.event, type),
    );
  }
}

function asGiven(record: RunRecord): RunRecord {
  const timeline = record.timeline.map((entry) => ({ ...entry, verdict: givenVerdict(entry) }));
  return { ...record, verdict: record.given, timeline, callsAfterStop: undefined };
}

/** Numbers the runs, each followed by its subagents. */
export function reportedRuns(records: readonly RunRecord[]): ReportedRun[] {
  const runs: ReportedRun[] = [];
  const waiting: { record: RunRecord; parent?: ReportedRun }[] = records.toReversed().map((record) => ({ record }));
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const parent = new ReportedRun(next.record, runs.length + 1, next.parent);
    runs.push(parent);
    for (const record of next.record.children.toReversed()) waiting.push({ record, parent });
  }
  if (runs.length === 1 && runs[0]) runs[0].name = undefined;
  return runs;
}
