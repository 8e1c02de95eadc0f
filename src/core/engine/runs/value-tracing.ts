import type { Detector } from "../../detectors/detector.js";
import { type AnyEvent, isEvent } from "../../events/event.js";
import type { Call } from "../../facts/call.js";
import type { FinishedCall } from "../../facts/finished-call.js";
import { fingerprintsOf, isFingerprint, valuesIn } from "../../facts/values/find-values.js";
import {
  noteSupplied,
  noteUsed,
  type Origin,
  originOf,
  packValues,
  type SuppliedValues,
  type TracedValue,
} from "../../facts/values/supplied-values.js";
import type { Outcome } from "../arrival.js";
import type { RunState, RunsState } from "./run-state.js";
import { conversationOf, suppliedTo } from "./shared-state.js";

/** Notes the values that an event supplies, and what it shows the record to lack. Gives those that it worked out. */
export function noteValues(
  runs: RunsState,
  run: RunState,
  event: AnyEvent,
  { call, finished }: { call?: Call; finished?: FinishedCall },
  tracesValues: Detector["tracesValues"],
): Outcome["values"] {
  if (event.type === "heartbeat" || (event.type === "model_response" && tracesValues !== true)) return undefined;
  const supplied = suppliedTo(runs, run);
  const source = sourceOf(event, run);
  if (event.type === "prompt") supplied.hasPrompt = true;
  // A request comes before its system prompt, so it is always read for every kind.
  const resultsOnly = tracesValues !== true && !supplied.hasPrompt && source !== "person";
  let fingerprints: string[] | undefined;
  const values = (): string[] => (fingerprints ??= fingerprintsOf(event, resultsOnly));
  // Once the record is incomplete, no value can be told to come from nowhere.
  if (!supplied.isIncomplete || tracesValues === true) {
    const isError = finished !== undefined && (finished.blocked || finished.result.failed === true);
    if (source) noteSupplied(supplied, values(), { source, run: run.id, step: run.step }, isError);
    // An editor's arguments are long, and hold code rather than references.
    else if (call && !call.facts.editsCode) noteUsed(supplied, values());
  }
  noteGaps(supplied, run, event, call);
  if (event.type !== "run_end" || run.parent !== undefined) return values;
  // The turn is over, and may be the last, so what stays must be small.
  if (run.session === undefined) conversationOf(runs, run).supplied = undefined;
  else packValues(Object.assign(supplied, { hasEarlierTurn: true }));
  return values;
}

function noteGaps(supplied: SuppliedValues, run: RunState, event: AnyEvent, call: Call | undefined): void {
  if (run.parent !== undefined) supplied.subagents = "recorded";
  else if (call?.facts.delegates) supplied.subagents ??= "lacking";
  if (showsUnseenInput(event, run, supplied.hasEarlierTurn === true)) supplied.isIncomplete = true;
}

/** `masked` is the event as detectors see it. */
export function tracedValues(runs: RunsState, run: RunState, event: AnyEvent, masked: AnyEvent): TracedValue[] {
  const supplied = suppliedTo(runs, run);
  const shown = valuesIn(masked);
  const isPartial = lacksRequest(run) || lacksResults(run, event.type === "run_end");
  return fingerprintsOf(event)
    .filter(isFingerprint)
    .map((fingerprint) => {
      const origin = originOf(supplied, fingerprint);
      const isUnknown = isPartial && origin.source === "nowhere";
      return { fingerprint, text: shown.get(fingerprint), origin: isUnknown ? { source: "unknown" } : origin };
    });
}

/** A hook reads the whole state at each call, so it keeps values in their smallest form. */
export function shrinkValues({ sessions, families }: RunsState): void {
  for (const { supplied } of [...sessions.values(), ...families.values()]) if (supplied) packValues(supplied);
}

/** The model's own words supply nothing, and a subagent's task is a model's words. */
function sourceOf({ type }: AnyEvent, run: RunState): Origin["source"] | undefined {
  if (type === "user_message" || type === "run_start") return run.parent === undefined ? "person" : undefined;
  if (type === "prompt") return "prompt";
  return type === "tool_result" || type === "job_end" || type === "retrieval" ? "tool" : undefined;
}

/** Whether the model has read something that the record lacks. */
function showsUnseenInput(event: AnyEvent, run: RunState, hasEarlierTurn: boolean): boolean {
  if (isEvent(event, "run_start")) return event.hasHistory === true && !hasEarlierTurn;
  // With nothing to sum up yet, the summary is of a session that began before the record.
  if (event.type === "compaction") return !hasEarlierTurn && !run.coverage.hasResults;
  return event.type === "memory" || (event.type === "run_end" && (lacksRequest(run) || lacksResults(run, true)));
}

/** Any value may have been in a request that the record lacks, or among those that another agent has seen. */
function lacksRequest({ ancestors, parent, coverage }: RunState): boolean {
  return ancestors !== undefined || (parent === undefined && !coverage.hasInput);
}

/** The calls of the latest attempt have no results yet, unless the run is over. */
function lacksResults({ history }: RunState, isOver: boolean): boolean {
  return history.open.some(({ attempt }) => isOver || attempt < history.attempts);
}
