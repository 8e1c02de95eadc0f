import type { Cost } from "../events/cost.js";
import { type AnyEvent, isEvent } from "../events/event.js";
import type { Finding, Verdict, VerdictAction } from "../events/finding.js";
import { isObject, type Json, setOwn } from "../events/json.js";
import type { Check } from "../facts/checks/checks.js";
import type { JudgedClaim } from "../facts/ledger/ledger.js";
import { retrievalScore } from "../facts/text/text-facts.js";
import type { Outcome } from "./arrival.js";
import type { Rules } from "./rules.js";
import { sealPayload } from "./seal.js";
import { UsageTally } from "./usage-tally.js";

/** One event of a run, with what the engine made of it. The event is not masked, and may be cut. */
export interface TimelineEntry {
  step: number;
  /** Orders it among the events of other runs, for a caller that needs that. */
  number?: number;
  event: AnyEvent;
  /** What the rules answered. */
  verdict: Verdict;
  /** The verdict that the agent really got. */
  given: VerdictAction;
  /** It came after the run's end. */
  late: boolean;
  /** For a `tool_call`: equal for the same call. */
  callKey?: string;
  /** For a `tool_result` whose call is known. */
  result?: {
    callStep: number;
    tool: string;
    failed: boolean;
    /** The telling line of a failure. */
    error?: string;
    blocked: boolean;
    /** Equal for the same call with the same result. */
    outcome: number;
    /** The first red check of the call, or else its first check. */
    check?: Check;
  };
}

/** A run with its events: what a report is made from. */
export interface RunRecord extends Cost {
  agent: string;
  /** The rules that the run was judged by. */
  rules: Rules;
  run: string;
  session?: string;
  parent?: string;
  /** The file that it was read from. */
  source?: string;
  status: "ok" | "error" | "stopped" | "cancelled" | "open";
  /** The strongest verdict that the rules called for. */
  verdict: VerdictAction;
  /** The strongest verdict that the agent really got. */
  given: VerdictAction;
  /** In a replay, the calls that it went on to make after the guard would have stopped it. */
  callsAfterStop?: number;
  /** Unix milliseconds. */
  startedAt?: number;
  lastSeenAt?: number;
  toolCalls: number;
  failedToolCalls: number;
  tokens: number;
  usage: UsageTally;
  timeline: readonly TimelineEntry[];
  /** Events that were left out of the timeline to bound its size. */
  omittedEvents: number;
  findings: Finding[];
  /** What its reply claims, held against the record. */
  claims?: JudgedClaim[];
  notChecked: { type: string; reason: string }[];
  children: RunRecord[];
}

const MAX_EVENTS = 2000;
/** Payloads are cut only once a run holds this much, because they must be masked first, which takes time. */
const UNCUT_CHARS = 1_000_000;
const PAYLOAD_CHARS = 4000;
/** Prompts are compared line by line, so they get more room. */
const PROMPT_CHARS = 200_000;
const MAX_CHARS = 16_000_000;
/** Stands for the memory that a value takes beside its text. */
const VALUE_CHARS = 32;

/** A run's events, bounded: of a long run it keeps the start, the end and the steps of its findings. */
export class Timeline {
  readonly usage = new UsageTally();
  /** Roughly the size of what it holds. */
  chars = 0;
  /** Some payload has been cut to save memory. */
  isShortened = false;
  private kept: TimelineEntry[] = [];
  private added = 0;
  private isReleased = false;

  add(outcome: Outcome, number?: number): void {
    const { event } = outcome;
    this.added++;
    this.usage.add(event, outcome);
    if (this.isReleased) return;
    if (this.kept.length >= MAX_EVENTS || this.chars > MAX_CHARS) {
      this.kept = thinOut(this.kept, Math.floor(this.kept.length * 0.75), outcome.run?.findings ?? []);
      this.chars = this.kept.reduce((sum, entry) => sum + sizeOf(entry.event), 0);
    }
    const size = sizeOf(event);
    const held = size > PAYLOAD_CHARS && this.chars + size > UNCUT_CHARS ? shortened(event) : event;
    this.isShortened ||= held !== event;
    this.chars += held === event ? size : sizeOf(held);
    this.kept.push(timelineEntry(held, outcome, number));
  }

  /** Lets go of the events so far. */
  forget(): void {
    this.kept = [];
    this.chars = 0;
  }

  /** Lets go of the events, and keeps no further ones. The usage is still counted. */
  release(): void {
    this.isReleased = true;
    this.forget();
  }

  contents(): Pick<RunRecord, "timeline" | "omittedEvents" | "usage"> {
    return { timeline: [...this.kept], omittedEvents: this.added - this.kept.length, usage: this.usage };
  }
}

/** At most `max` entries: both ends, then the telling ones between them, then more of the end. */
export function thinOut(entries: readonly TimelineEntry[], max: number, findings: readonly Finding[]): TimelineEntry[] {
  if (entries.length <= max) return [...entries];
  const cited = new Set(findings.flatMap(({ step, steps }) => [step, ...steps]));
  const verdicts = new Set<string>();
  const isTelling = ({ step, event, verdict, given, result }: TimelineEntry): boolean => {
    const isFirstVerdict = !verdicts.has(verdict.action + given);
    verdicts.add(verdict.action + given);
    const isCited = cited.has(step) || (result !== undefined && cited.has(result.callStep));
    return isFirstVerdict || isCited || event.type === "prompt" || event.type === "handoff";
  };
  const quarter = max >> 2;
  const kept = new Set([...entries.slice(0, quarter), ...entries.filter(isTelling).slice(0, 2 * quarter)]);
  for (const entry of entries.toReversed()) if (kept.size < max) kept.add(entry);
  return entries.filter((entry) => kept.has(entry));
}

/** Roughly the memory that a value takes, in characters. */
export function sizeOf(value: unknown): number {
  if (value === undefined) return 0;
  if (typeof value === "string") return VALUE_CHARS + value.length;
  let size = VALUE_CHARS;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item);
  else if (isObject(value)) for (const key in value) size += sizeOf(value[key]);
  return size;
}

function shortened(event: AnyEvent): AnyEvent {
  const maxChars = event.type === "prompt" ? PROMPT_CHARS : PAYLOAD_CHARS;
  const copy: AnyEvent = { type: event.type };
  for (const [name, value] of Object.entries(event)) {
    // A slice of a string keeps the whole of it alive, and a clone does not.
    setOwn(copy, name, sizeOf(value) > maxChars ? structuredClone(sealPayload(value as Json, maxChars)) : value);
  }
  if (isEvent(event, "retrieval")) copy.score = retrievalScore(event);
  return copy;
}

export function timelineEntry(
  event: AnyEvent,
  { step = 0, verdict, given, fate, call, finished }: Outcome,
  number?: number,
): TimelineEntry {
  return {
    number,
    step,
    event,
    verdict,
    given,
    late: fate === "late",
    callKey: call?.facts.key,
    result: finished && {
      callStep: finished.call.step,
      tool: finished.call.tool,
      failed: finished.result.failed === true,
      error: finished.result.error,
      blocked: finished.blocked,
      outcome: finished.outcome,
      check: finished.checks.find(({ passed }) => !passed) ?? finished.checks[0],
    },
  };
}
