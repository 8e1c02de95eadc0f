import type { Json } from "../../../core/events/json.js";
import { formatTime, parseTime } from "../../../core/events/time.js";
import type { Activity } from "../../../traces/readers/otlp/activity.js";
import { closeIdleTrace, foldSpans } from "../../../traces/readers/otlp/fold.js";
import { resolvePlaceholders } from "../../../traces/readers/otlp/held/withheld-text.js";
import { interpretSpan } from "../../../traces/readers/otlp/interpret.js";
import type { Span } from "../../../traces/readers/otlp/span.js";
import { newTraceState, type SpanEvent, type TraceState } from "../../../traces/readers/otlp/trace-state.js";
import type { HeldSpan, Outage, TraceRecord } from "../../store/records.js";
import type { AgentRules } from "../agent-rules.js";

/** What the store keeps of a trace between folds. */
interface StoredTrace {
  fold: TraceState;
  lastSpanAt: number;
  /** How long the server had been down in all by `lastSpanAt`. */
  downtimeMs?: number;
  /** How far the sender's clock is behind. The first span decides, so that all of the trace's times move alike. */
  lagMs?: number;
  /** How often the trace was closed as idle, and whether it is closed now. */
  idle?: { times: number; isNow: boolean };
}

interface LockedTrace {
  record?: TraceRecord;
  spans: HeldSpan[];
  hasMore?: true;
}

/** Folds the spans whose hold has ended, and closes the trace if it has gone idle. The caller stores what it gives. */
export function foldStoredTrace(
  traceId: string,
  { record, spans, hasMore }: LockedTrace,
  rules: AgentRules,
  now: number,
  outage: Outage | undefined,
): { record: TraceRecord; foldedSpanIds: string[]; events: SpanEvent[] } {
  const holdMs = rules.shared.server.spanHold * 1000;
  const idleMs = rules.shared.server.traceIdle * 1000;
  const stored = record?.state as StoredTrace | null | undefined;
  const trace = stored ?? { fold: newTraceState(traceId), lastSpanAt: 0, lagMs: spans[0]?.lagMs };
  const lastSpanAt = spans.reduce((latest, { receivedAt }) => Math.max(latest, receivedAt), trace.lastSpanAt);
  if (lastSpanAt > trace.lastSpanAt || trace.downtimeMs === undefined)
    trace.downtimeMs = downtimeBy(lastSpanAt, outage);
  trace.lastSpanAt = lastSpanAt;
  // A span's log records could not come while the server was down, so its hold begins again.
  const missed = outage && spans.some((span) => mayHaveLogs(activityOf(span))) ? outage : undefined;
  const dueAtOf = ({ receivedAt }: HeldSpan): number =>
    (missed && receivedAt + holdMs > missed.from ? Math.max(receivedAt, missed.to) : receivedAt) + holdMs;
  const due = spans.filter((span) => dueAtOf(span) <= now);
  const notDue = spans.filter((span) => dueAtOf(span) > now);

  const arrived = due.map(activityOf);
  if (arrived.some(({ id }) => !trace.fold.tree[id]?.folded)) reopenIfIdle(trace);
  const events = withRunSuffix(foldSpans(trace.fold, arrived, notDue.map(activityOf)), trace);
  const nextSpanAt = notDue[0] ? dueAtOf(notDue[0]) : hasMore && now;
  // No span could come while the server was down, so that time is no silence of the trace.
  const idleAt = lastSpanAt + Math.max(idleMs, holdMs) + downtimeBy(Infinity, outage) - trace.downtimeMs;
  if (nextSpanAt === undefined && idleAt <= now && isUnfinished(trace)) events.push(...closeAsIdle(trace));

  // A trace's record stays for the whole retention, so it keeps no text that is not needed.
  for (const run of trace.fold.runs) if (run.ended) run.reply = undefined;
  const dueAt = nextSpanAt ?? (isUnfinished(trace) ? idleAt : undefined);
  const foldedSpanIds = due.map(({ spanId }) => spanId);
  const resolved = events.map((event) => resolvePlaceholders(event, traceId));
  return { record: recordOf(trace, dueAt, now), foldedSpanIds, events: withoutLag(resolved, trace, now) };
}

function mayHaveLogs({ turn, meaning }: Activity): boolean {
  return turn !== undefined || meaning.kind === "model";
}

/** How long the server had been down in all by that time. `outage` is the latest. */
function downtimeBy(time: number, outage: Outage | undefined): number {
  return outage ? (outage.earlierMs ?? 0) + Math.max(0, Math.min(time, outage.to) - outage.from) : 0;
}

function withoutLag(events: SpanEvent[], { lagMs }: StoredTrace, now: number): SpanEvent[] {
  if (lagMs === undefined) return events;
  return events.map((event) => {
    const time = parseTime(event.time);
    if (time === undefined) return event;
    return { ...event, time: formatTime(Math.min(time + lagMs, now)), senderTime: event.time };
  });
}

/** Release 0.1.0 held whole spans, which have attributes. Now only their activities are held. */
function activityOf({ span }: HeldSpan): Activity {
  const held = span as unknown as Activity | Span;
  return "attributes" in held ? interpretSpan(held) : held;
}

function closeAsIdle(trace: StoredTrace): SpanEvent[] {
  const events = withRunSuffix(closeIdleTrace(trace.fold), trace);
  trace.idle = { times: (trace.idle?.times ?? 0) + 1, isNow: true };
  return events;
}

/** A trace can go on after it was closed, as after a long call or a wait for a person. It does so in new runs. */
function reopenIfIdle(trace: StoredTrace): void {
  if (!trace.idle?.isNow) return;
  trace.fold = {
    ...newTraceState(trace.fold.traceId),
    tree: trace.fold.tree,
    signal: trace.fold.signal,
    isResumed: true,
  };
  trace.idle.isNow = false;
}

/** The runs and events of a reopened trace get a suffix, so that their ids differ from those that it had before. */
function withRunSuffix(events: SpanEvent[], { idle }: StoredTrace): SpanEvent[] {
  if (idle === undefined) return events;
  const suffixed = (id: string | undefined): string | undefined => id && `${id}~${idle.times + 1}`;
  return events.map((event) => {
    const renamed = { ...event, run: suffixed(event.run), id: suffixed(event.id) };
    return renamed.type === "run_start" ? { ...renamed, parent: suffixed(renamed.parent) } : renamed;
  });
}

function isUnfinished({ fold }: StoredTrace): boolean {
  return fold.waiting.length > 0 || fold.runs.some((run) => !run.ended);
}

function recordOf(trace: StoredTrace, dueAt: number | undefined, now: number): TraceRecord {
  const { traceId, runs } = trace.fold;
  // A trace with no agent in it is dated 0, so that the next pruning deletes it.
  if (runs.length === 0 && dueAt === undefined) return { traceId, updatedAt: 0, state: null };
  return { traceId, dueAt, updatedAt: now, state: trace as unknown as Json };
}
