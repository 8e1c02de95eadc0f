import type { AnyEvent } from "../events/event.js";
import type { Finding, Verdict } from "../events/finding.js";
import type { Check } from "../facts/call.js";
import type { Outcome } from "./engine.js";
import type { RunState } from "./run-state.js";

/** One event of a run, with what the engine made of it. The event is as recorded: not masked, and not cut. */
export interface TimelineEntry {
  step: number;
  event: AnyEvent;
  verdict: Verdict;
  /** It came after the run's end. */
  late: boolean;
  /** For a `tool_call`: equal for the same call. */
  callKey?: string;
  /** For a `tool_result` whose call is known. */
  result?: {
    callStep: number;
    failed: boolean;
    blocked: boolean;
    /** Equal for the same call with the same result. */
    outcome: number;
    check?: Check;
  };
}

/** A run with its events: what a report is made from. */
export interface RunRecord {
  agent: string;
  run: string;
  session?: string;
  parent?: string;
  /** The file that it was read from. */
  source?: string;
  status: "ok" | "error" | "stopped" | "cancelled" | "open";
  /** The strongest verdict that the guard gave, or in a replay would have given. */
  verdict: Verdict["action"];
  /** Whether it was replayed from a trace, where the guard's verdicts had no effect. */
  replayed: boolean;
  toolCalls: number;
  failedToolCalls: number;
  tokens: number;
  costUsd: number;
  timeline: TimelineEntry[];
  /** Events that were left out of the timeline to bound its size. */
  omittedEvents: number;
  findings: Finding[];
  notChecked: { type: string; reason: string }[];
  children: RunRecord[];
}

/** A run's events, bounded: of a long run it keeps the start and the end. */
export class Timeline {
  private readonly kept: TimelineEntry[] = [];
  private dropped = 0;

  constructor(private readonly maxEvents: number) {}

  get entries(): readonly TimelineEntry[] {
    return this.kept;
  }

  get omitted(): number {
    return this.dropped;
  }

  add(event: AnyEvent, outcome: Outcome): void {
    if (this.kept.length >= this.maxEvents)
      this.dropped += this.kept.splice(this.maxEvents >> 2, this.maxEvents >> 3).length;
    this.kept.push(timelineEntry(event, outcome));
  }
}

export function runRecord(
  agent: string,
  { id, session, parent, summary, verdict, findings }: RunState,
  timeline: Timeline,
): Omit<RunRecord, "replayed" | "notChecked" | "children"> {
  const { status, toolCalls, failedToolCalls, tokens, costUsd } = summary;
  const totals = { toolCalls, failedToolCalls, tokens, costUsd };
  const events = { timeline: [...timeline.entries], omittedEvents: timeline.omitted };
  return { agent, run: id, session, parent, status, verdict, ...totals, ...events, findings };
}

function timelineEntry(event: AnyEvent, { step = 0, verdict, fate, call, finished }: Outcome): TimelineEntry {
  return {
    step,
    event,
    verdict,
    late: fate === "late",
    callKey: call?.facts.key,
    result: finished && {
      callStep: finished.call.step,
      failed: finished.result.failed === true,
      blocked: finished.blocked,
      outcome: finished.outcome,
      check: finished.check,
    },
  };
}
