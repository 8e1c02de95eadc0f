import { getHeapStatistics } from "node:v8";
import { sealPayload } from "../../core/engine/seal.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import { messageOf } from "../../core/events/printable.js";
import { maskJson, maskSecrets } from "../../core/events/secrets/secrets.js";
import { toJson } from "../../core/events/to-json.js";
import { closeIdleTrace, foldSpans } from "../../traces/readers/otlp/fold.js";
import { withoutForeignData } from "../../traces/readers/otlp/interpret.js";
import type { Span } from "../../traces/readers/otlp/span.js";
import { newTraceState, type SpanEvent, type TraceState } from "../../traces/readers/otlp/trace-state.js";
import type { HeldSpan, TraceRecord } from "../store/records.js";
import { isStoreDown } from "../store/store.js";
import type { AgentRules } from "./agent-rules.js";
import type { Fleet } from "./fleet.js";
import { RepeatingJob } from "./repeating-job.js";

interface StoredTrace {
  fold: TraceState;
  lastSpanAt: number;
  /** How often it was given up as idle, and whether it is now. */
  idle?: { times: number; isNow: boolean };
}

const POLL_MS = 250;
const TRACES_PER_ROUND = 1000;
/** Of one trace. Parsed, with the JSON in their attributes, spans can take forty times their characters. */
const CHARS_PER_FOLD = getHeapStatistics().heap_size_limit / 128;
const JOB = "folding spans";

/** Holds spans in the store until those that belong before them have had time to come, then folds them into events. */
export class SpanIntake {
  private readonly job: RepeatingJob;

  constructor(private readonly fleet: Fleet) {
    this.job = new RepeatingJob(JOB, POLL_MS, () => this.foldDue(), fleet.log);
  }

  /** Resolves once the spans are durable. */
  async accept(spans: readonly Span[]): Promise<void> {
    if (spans.length === 0) return;
    const { store, settings } = this.fleet;
    const receivedAt = this.fleet.now();
    const held = spans.map((span) => ({
      traceId: span.traceId,
      spanId: span.spanId,
      receivedAt,
      span: masked(withoutForeignData(span)),
    }));
    await this.fleet.whenThereIsRoom(() => store.holdSpans(held, receivedAt + settings.server.spanHold * 1000));
  }

  start(): void {
    this.job.start();
  }

  /** Spans that are still held stay in the store, and are folded after the next start. */
  stop(): Promise<void> {
    return this.job.stop();
  }

  async foldDue(): Promise<void> {
    for (const traceId of await this.fleet.store.dueTraces(this.fleet.now(), TRACES_PER_ROUND)) {
      if (this.job.isStopped) return;
      try {
        await this.foldTrace(traceId);
      } catch (error) {
        if (isStoreDown(error)) throw error;
        this.fleet.log.error({ traceId, cause: messageOf(error) }, "a trace could not be folded, and is set aside");
        await this.setAside(traceId);
      }
      await new Promise((resolve) => setImmediate(resolve));
    }
  }

  private async foldTrace(traceId: string): Promise<void> {
    const { fleet } = this;
    const holdMs = fleet.settings.server.spanHold * 1000;
    const idleMs = fleet.settings.server.traceIdle * 1000;
    const answer = await fleet.transact(async (transaction, ingest) => {
      const { record, spans, hasMore } = await transaction.lockTrace(traceId, CHARS_PER_FOLD);
      const now = fleet.now();
      const trace = (record?.state as StoredTrace | null | undefined) ?? {
        fold: newTraceState(traceId),
        lastSpanAt: 0,
      };
      trace.lastSpanAt = spans.reduce((latest, { receivedAt }) => Math.max(latest, receivedAt), trace.lastSpanAt);
      const due = spans.filter(({ receivedAt }) => receivedAt + holdMs <= now);
      const notDue = spans.filter(({ receivedAt }) => receivedAt + holdMs > now);
      const events = foldOn(trace, due.map(spanOf), notDue.map(spanOf));
      const idleAt = trace.lastSpanAt + Math.max(idleMs, holdMs);
      if (notDue.length === 0 && !hasMore && idleAt <= now && isUnfinished(trace)) events.push(...giveUp(trace));
      const nextSpanAt = notDue[0] ? notDue[0].receivedAt + holdMs : hasMore && now;
      forgetEndedText(trace, fleet.rules);
      await transaction.saveTrace(recordOf(trace, nextSpanAt ?? (isUnfinished(trace) ? idleAt : undefined), now));
      await transaction.releaseSpans(
        traceId,
        due.map(({ spanId }) => spanId),
      );
      return ingest(events);
    });
    const [rejected] = answer.rejected;
    if (rejected)
      fleet.log.warn(
        { traceId, count: answer.rejected.length, reason: rejected.reason },
        "spans gave events that were rejected",
      );
  }

  /** Its spans stay in the store, but the trace is not tried again until another one comes. */
  private setAside(traceId: string): Promise<void> {
    return this.fleet.store.transaction(async (transaction) => {
      const { record } = await transaction.lockTrace(traceId, 0);
      await transaction.saveTrace({ traceId, updatedAt: this.fleet.now(), state: record?.state ?? null });
    });
  }
}

/** A trace that wakes after it was given up, as after a long call or a wait for a person, goes on in new runs. */
function foldOn(trace: StoredTrace, due: Span[], notDue: Span[]): SpanEvent[] {
  if (trace.idle?.isNow && due.some(({ spanId }) => !trace.fold.tree[spanId]?.folded)) {
    const { traceId, tree } = trace.fold;
    trace.fold = { ...newTraceState(traceId), tree };
    trace.idle.isNow = false;
  }
  return renamed(foldSpans(trace.fold, due, notDue), trace);
}

function giveUp(trace: StoredTrace): SpanEvent[] {
  const events = renamed(closeIdleTrace(trace.fold), trace);
  trace.idle = { times: (trace.idle?.times ?? 0) + 1, isNow: true };
  return events;
}

function renamed(events: SpanEvent[], { idle }: StoredTrace): SpanEvent[] {
  if (idle === undefined) return events;
  const mark = (name: string | undefined): string | undefined => name && `${name}~${idle.times + 1}`;
  return events.map((event) => {
    const marked = { ...event, run: mark(event.run), id: mark(event.id) };
    return marked.type === "run_start" ? { ...marked, parent: mark(marked.parent) } : marked;
  });
}

function spanOf({ span }: HeldSpan): Span {
  return span as unknown as Span;
}

function isUnfinished({ fold }: StoredTrace): boolean {
  return fold.waiting.length > 0 || fold.runs.some((run) => !run.ended);
}

/** The record stays for the whole retention. What a late span asked for waits for its result, if text may be kept. */
function forgetEndedText({ fold }: StoredTrace, rules: AgentRules): void {
  for (const run of fold.runs.filter(({ ended }) => ended)) {
    run.reply = undefined;
    if (rules.for(run.agent ?? "default").settings.capture === "none") run.asks = [];
  }
}

function recordOf(trace: StoredTrace, dueAt: number | undefined, now: number): TraceRecord {
  const { traceId, runs } = trace.fold;
  // A trace with no agent in it is dropped: dated 0, it goes at the next pruning.
  if (runs.length === 0 && dueAt === undefined) return { traceId, updatedAt: 0, state: null };
  return { traceId, dueAt, updatedAt: now, state: toJson(trace, 1000) };
}

function masked(span: Span): Json {
  return toJson(
    {
      ...span,
      statusMessage: span.statusMessage && maskSecrets(span.statusMessage),
      attributes: maskAttributes(span.attributes),
      events: span.events.map(({ name, attributes }) => ({ name, attributes: maskAttributes(attributes) })),
    },
    1000,
  );
}

/** Attributes often hold JSON as text, which must still parse once it is masked. */
function maskAttributes(attributes: JsonObject): JsonObject {
  const byName = maskJson(Object.fromEntries(Object.keys(attributes).map((name) => [name, "value"]))) as JsonObject;
  return Object.fromEntries(
    Object.entries(attributes).map(([name, value]) => [
      name,
      byName[name] === "value" ? sealPayload(value, Number.POSITIVE_INFINITY) : (byName[name] ?? null),
    ]),
  );
}
