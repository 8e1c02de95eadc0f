import { hashJson } from "../../../core/events/hash.js";
import {
  type Activity,
  hasKind,
  type ModelMeaning,
  mayBeSameCall,
  type RequestedCall,
  type ReturnedResult,
  resultFields,
  type ToolMeaning,
} from "./activity.js";
import { defined } from "./defined.js";
import { isSecondRecord, rememberCall } from "./double-records.js";
import { CLOCK_SLACK_MS } from "./span.js";
import { emit, type Fold, type OpenRequest, type Run } from "./trace-state.js";

// A call shows up to three times: in the model's response, as a tool span, and with its result in the next request.

/** The source of a call that is known from a model's messages. */
export const MESSAGES = "(messages)";

const MAX_OPEN_REQUESTS = 128;
const MAX_ARGS_CHARS = 65_536;

/** Equal for calls with the same tool and arguments. */
export function callFingerprint({ tool, args }: RequestedCall): string {
  return hashJson([tool, args ?? null]);
}

/** Remembers the calls of a response until their spans come. */
export function noteRequests(run: Run, { id: span, start, end, meaning }: Activity<ModelMeaning>, time: number): void {
  const calls = meaning.calls?.slice(0, MAX_OPEN_REQUESTS) ?? [];
  // If the response comes late, the spans of its calls may have been folded already.
  const seenUntil = Math.max(end, run.time ?? 0);
  for (const [index, call] of calls.entries()) {
    const print = callFingerprint(call);
    if (isSecondRecord(run, { start, end: seenUntil, id: call.id, print, sources: [MESSAGES] })) continue;
    const args = (JSON.stringify(call.args) ?? "").length <= MAX_ARGS_CHARS ? call.args : undefined;
    const isSole = calls.every((other) => other === call || other.tool !== call.tool);
    run.asks.push(defined({ ...call, args, span, index, time, print, isSole }));
  }
  run.asks = run.asks.slice(-MAX_OPEN_REQUESTS);
}

/** The request that a tool span answers. Many spans have no call id, and some reshape the arguments. */
export function findRequest(
  run: Run,
  { meaning: call, end }: Activity<ToolMeaning>,
  print: string,
): OpenRequest | undefined {
  // A span that comes late does not answer a request that was made after it had ended.
  const asks = run.asks.filter((ask) => ask.time <= end + CLOCK_SLACK_MS);
  return (
    asks.find((ask) => call.id !== undefined && ask.id === call.id) ??
    asks.find((ask) => ask.print === print) ??
    asks.find((ask) => ask.tool === call.tool)
  );
}

/** When the model is asked again, gives the earlier calls that got no span, with the results that it was sent. */
export function settleRequests(fold: Fold, run: Run, next: Activity<ModelMeaning>): void {
  const results = [...(next.meaning.results ?? [])];
  const running = fold.upcoming().filter((span) => hasKind(span, "tool") && span.start <= next.start);
  run.asks = run.asks.filter((ask) => {
    const hasSpan = running.some((span) => hasKind(span, "tool") && mayBeSameCall(span.meaning, ask));
    if (hasSpan || ask.time > next.start + CLOCK_SLACK_MS) return true;
    const position = results.findIndex((result) => mayBeSameCall(result, ask));
    const [result] = position === -1 ? [] : results.splice(position, 1);
    if (result === undefined && ask.time > next.start) return true;
    // Where tools have spans, a call with neither span nor result has not run, or not finished.
    if (result !== undefined || !run.hasToolSpans) emitRequestedCall(fold, run, ask, next, result);
    return false;
  });
}

/** Gives the calls that a run's last response asked for, where tools have no spans and the run went on to a reply. */
export function settleLastRequests(fold: Fold, run: Run, end: Activity): void {
  if (!run.hasToolSpans) for (const ask of run.asks) emitRequestedCall(fold, run, ask, end, undefined);
}

function emitRequestedCall(
  fold: Fold,
  run: Run,
  ask: OpenRequest,
  next: Activity,
  result: ReturnedResult | undefined,
): void {
  const { tool, id, args, callFacts: facts, span, index, time, print } = ask;
  const call = id ?? `${span}.${index}`;
  const made = { tool, args, call, batch: span, facts };
  const calledAt = emit(fold, run, { span, role: `call${index}`, time }, { type: "tool_call", ...made });
  rememberCall(run, { start: Math.min(time, next.start), end: next.start, id, print, sources: [MESSAGES] });
  if (result === undefined) return;
  const origin = { span, role: `result${index}`, time: Math.max(calledAt, next.start) };
  emit(fold, run, origin, {
    type: "tool_result",
    call,
    ...resultFields(result),
    facts: result.resultFacts,
    span: next.id,
  });
}
