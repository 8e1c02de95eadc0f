import { cut } from "../../../core/events/excerpt.js";
import { type Activity, hasKind, type ModelMeaning, mayBeSameCall, resultOf, type ToolMeaning } from "./activity.js";
import { digest } from "./digest.js";
import { isSecondRecord, mergeNestedRecords, rememberCall } from "./double-records.js";
import { isPlaceholder } from "./held/withheld-text.js";
import { callFingerprint, findRequest, MESSAGES, noteRequests, settleRequests } from "./requested-calls.js";
import { isNestedModelCall } from "./runs.js";
import { CLOCK_SLACK_MS } from "./span.js";
import { enclosingWork, isInCountedTotal, nodeOf, ownerOf, reportToParent } from "./span-tree.js";
import { emit, emitGap, type Fold, type Run } from "./trace-state.js";
import { noteUnseenCalls } from "./unseen-work.js";

const MAX_REPLY_CHARS = 65_536;

/** Emits the events of a span inside its run, once. */
export function emitWork(fold: Fold, run: Run, span: Activity, time = span.end): void {
  const node = nodeOf(fold.state.tree, span.id);
  if (node.given) return;
  node.given = true;
  if (hasKind(span, "model") || hasKind(span, "tool")) {
    const whole: Activity | undefined = mergeNestedRecords<ModelMeaning | ToolMeaning>(fold, span);
    reportToParent(fold.state.tree, node);
    if (whole && hasKind(whole, "model")) emitModelCall(fold, run, whole, time);
    if (whole && hasKind(whole, "tool")) emitToolCall(fold, run, whole);
    return;
  }
  const { meaning, outcome, error } = span;
  const origin = { span: span.id, role: meaning.kind, time };
  if (meaning.kind === "guardrail") {
    const { action, allowed = outcome !== "error", reason = error } = meaning;
    run.guardedAt = emit(fold, run, origin, { type: "guardrail", action, allowed, reason });
  } else if (hasFailed(span)) {
    emitFailure(fold, run, span);
  } else if (meaning.kind === "retrieval") {
    const { source, score, content } = meaning;
    emit(fold, run, origin, { type: "retrieval", source, score, content });
  } else if (meaning.kind === "compaction") {
    emit(fold, run, origin, { type: "compaction" });
  } else if (meaning.kind === "handoff") {
    emit(fold, run, origin, { type: "handoff", to: meaning.to });
    run.unfinished = true;
  }
}

function emitModelCall(fold: Fold, run: Run, span: Activity<ModelMeaning>, time: number): void {
  const { id, start, end, scope = "" } = span;
  const {
    kind: _kind,
    system,
    input: _input,
    hasHistory: _hasHistory,
    results: _results,
    calls,
    responseId,
    isRequest,
    isPartial,
    ...response
  } = span.meaning;
  const { inputTokens, outputTokens, text, finishReason = "" } = response;
  const print = inputTokens || outputTokens ? `${inputTokens}+${outputTokens}` : undefined;
  const counted = { start, end, id: responseId, print, sources: [scope] };
  if (isSecondRecord(run, counted)) return;
  rememberCall(run, counted);
  const isOwn = !span.turn?.isAside && !isNestedModelCall(fold, span);
  if (isOwn) {
    settleRequests(fold, run, span);
    noteUnseenCalls(fold, run, span);
    if (isPartial && !run.hasGap) emitGap(fold, run, id, start);
  }
  if (isOwn && system !== undefined && digest(system) !== run.prompt) {
    run.prompt = digest(system);
    emit(fold, run, { span: id, role: "prompt", time: start }, { type: "prompt", text: system });
  }
  if (isRequest) return;
  if (span.turn?.isAside) response.text = response.finishReason = undefined;
  if (isInCountedTotal(fold.state.tree, id))
    response.inputTokens = response.cacheReadTokens = response.cacheWriteTokens = response.outputTokens = undefined;
  const respondedAt =
    !hasFailed(span) || outputTokens || text
      ? emit(fold, run, { span: id, role: "response", time }, { type: "model_response", ...response })
      : time;
  if (hasFailed(span)) emitFailure(fold, run, span);
  if (print !== undefined) fold.state.countedAt = Math.max(fold.state.countedAt ?? 0, start);
  if (!isOwn) return;
  noteRequests(run, span, respondedAt);
  // A response that comes late is not the model's last word.
  if (respondedAt < (run.respondedAt ?? 0)) return;
  run.respondedAt = respondedAt;
  if (!hasFailed(span)) run.askedAt = start;
  if (!hasFailed(span) && (text ?? calls) === undefined && finishReason === "") run.hasUnreadResponse = true;
  run.unfinished = calls !== undefined || /^(?:tool|function)[-_]?(?:call|use)/i.test(finishReason);
  if (text === undefined || run.unfinished || hasFailed(span)) delete run.reply;
  else run.reply = isPlaceholder(text, fold.state.traceId) ? text : cut(text, MAX_REPLY_CHARS);
}

function emitToolCall(fold: Fold, run: Run, span: Activity<ToolMeaning>): void {
  const { id, start, end, meaning, scope = "" } = span;
  const print = callFingerprint(meaning);
  const [around] = enclosingWork(fold.state.tree, id);
  const enclosingModel = around?.kind === "model" ? around.id : undefined;
  // A tool can run, and end, while the model's span is still open.
  const asker = enclosingModel ? fold.pending.get(enclosingModel) : unfoldedRequester(fold, run, span, print);
  if (asker) emitWork(fold, run, asker, Math.min(asker.end, Math.max(asker.start, start)));
  const ask = findRequest(run, span, print);
  const counted = { start, end, id: meaning.id, print, sources: [scope] };
  // An open request with the same id or arguments proves that this span is no second record of an earlier call.
  const isAsked = ask !== undefined && (ask.print === print || (ask.id !== undefined && ask.id === meaning.id));
  if (!isAsked && isSecondRecord(run, counted)) return;
  rememberCall(run, ask ? { ...counted, sources: [scope, MESSAGES] } : counted);
  run.asks = run.asks.filter((other) => other !== ask);
  run.hasToolSpans = true;

  const batch = meaning.batch ?? ask?.span ?? enclosingModel ?? overlappedBatch(run, span) ?? id;
  if (end > (run.batch?.start ?? 0) - CLOCK_SLACK_MS) run.batch = { id: batch, start, end };
  const sureAsk = isAsked || ask?.isSole ? ask : undefined;
  const call = meaning.id ?? sureAsk?.id ?? id;
  const { args, callFacts } = meaning.args === undefined && sureAsk ? sureAsk : meaning;
  const tool = meaning.tool || "unnamed tool";
  // A call follows the response that asked for it and the guardrail that checked it, even if its span began earlier.
  const guardedAt = run.guardedAt !== undefined && run.guardedAt <= end + CLOCK_SLACK_MS ? run.guardedAt : 0;
  const origin = { span: id, role: "call", time: Math.max(start, ask?.time ?? 0, guardedAt) };
  const calledAt = emit(fold, run, origin, {
    type: "tool_call",
    tool,
    args,
    call,
    batch,
    toolKind: meaning.toolKind,
    facts: callFacts,
  });
  const result = { call, ...resultOf(span), facts: meaning.resultFacts };
  emit(fold, run, { span: id, role: "result", time: Math.max(end, calledAt) }, { type: "tool_result", ...result });
}

/** The batch of the latest tool span, if this one ran at the same time. */
function overlappedBatch({ batch }: Run, { start, end }: Activity): string | undefined {
  const overlaps = batch && Math.min(end, batch.end) > start + CLOCK_SLACK_MS && end > (batch.start ?? 0);
  return overlaps ? batch.id : undefined;
}

function unfoldedRequester(fold: Fold, run: Run, tool: Activity<ToolMeaning>, print: string): Activity | undefined {
  if (findRequest(run, tool, print)) return undefined;
  return fold
    .upcoming()
    .find(
      (span) =>
        hasKind(span, "model") &&
        span.start <= tool.start &&
        span.meaning.calls?.some((call) => mayBeSameCall(call, tool.meaning)) &&
        ownerOf(fold.state.tree, span.id).id === run.owner,
    );
}

function hasFailed({ outcome }: Activity): boolean {
  return outcome === "error" || outcome === "cancelled";
}

function emitFailure(fold: Fold, run: Run, { id, end, outcome, error, meaning }: Activity): void {
  if (outcome !== "error") return;
  const message = error ?? `the ${meaning.kind} span failed without a message`;
  emit(fold, run, { span: id, role: "error", time: end }, { type: "error", message });
}
