import type { AnyEvent } from "../events/event.js";
import type { Finding, Verdict } from "../events/finding.js";
import type { Check } from "../facts/call.js";
import type { Outcome } from "./engine.js";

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

export function timelineEntry(event: AnyEvent, { step = 0, verdict, fate, call, finished }: Outcome): TimelineEntry {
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
