import { setImmediate } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import type { Json } from "../../../core/events/json.js";
import { messageOf } from "../../../core/events/printable.js";
import { maskSecrets } from "../../../core/events/secrets/secrets.js";
import { remember } from "../../../core/facts/bounded.js";
import { isAgentWork, isWork } from "../../../traces/readers/otlp/activity.js";
import { readRecords, type TelemetryRecord } from "../../../traces/readers/otlp/records.js";
import type { Span } from "../../../traces/readers/otlp/span.js";
import type { SpanEvent } from "../../../traces/readers/otlp/trace-state.js";
import type { HeldSpan } from "../../store/records.js";
import { isStoreDown } from "../../store/store.js";
import type { Sender } from "../batch.js";
import type { Fleet } from "../fleet.js";
import { RepeatingJob } from "../repeating-job.js";
import type { Lag } from "../sender-clocks.js";
import { heldForms } from "./held-form.js";
import { foldStoredTrace } from "./stored-trace.js";

const POLL_MS = 250;
const SERVICES_REMEMBERED = 1000;
/** Traces share a transaction, since a commit and the saving of an agent cost more than a small trace does. */
const TRACES_PER_TRANSACTION = 100;
/** A transaction takes no further trace once it has this much, so that it does not keep senders waiting for long. */
const CHARS_PER_TRANSACTION = 2_000_000;
/** The most of one trace that is folded at once. Parsed JSON can take forty times its characters in memory. */
const CHARS_PER_FOLD = getHeapStatistics().heap_size_limit / 128;

/** Holds spans in the store until those that belong before them have had time to come, then folds them into events. */
export class SpanIntake {
  private readonly job: RepeatingJob;
  /** The services whose agents have been seen to have names of their own. */
  private readonly withNamedAgents = new Map<string, true>();

  constructor(private readonly fleet: Fleet) {
    this.job = new RepeatingJob("folding spans", POLL_MS, () => this.foldDue(), fleet.log);
  }

  /** Resolves once the spans or log records are durable, with the count of those that are an agent's. The others only link them. */
  async accept(spans: readonly Span[], sender?: Sender): Promise<{ agentSpans: number; warning?: string }> {
    const records = readRecords(spans);
    if (records.length === 0) return { agentSpans: 0 };
    const { store, settings } = this.fleet;
    const receivedAt = this.fleet.now();
    const lags = this.lagsOf(spans, sender);
    this.awaitNames(records);
    const activities = await heldForms(records, this.fleet);
    const agentSpans = activities.filter(({ meaning }) => isAgentWork(meaning.kind)).length;
    const held = records.map(({ traceId, key, span: { service } }, index): HeldSpan => {
      const span = activities[index] as unknown as Json;
      return { traceId, spanId: key, receivedAt, lagMs: lags.get(service)?.ms, span };
    });
    await this.fleet.whenThereIsRoom(() => store.holdSpans(held, receivedAt + settings.server.spanHold * 1000));
    return { agentSpans, warning: [...lags.values()][0]?.warning };
  }

  start(): void {
    this.job.start();
  }

  /** Spans that are still held stay in the store, and are folded after the next start. */
  stop(): Promise<void> {
    return this.job.stop();
  }

  /** Folds every trace that was due when it was called. */
  async foldDue(): Promise<void> {
    const now = this.fleet.now();
    while (!this.job.isStopped) {
      const traceIds = await this.fleet.store.dueTraces(now, TRACES_PER_TRANSACTION);
      if (traceIds.length === 0) return;
      await this.foldOrSetAside(traceIds);
      await setImmediate();
    }
  }

  /** A service's name is no good for a run if the run's own span, which comes last, is likely to bring another. */
  private awaitNames(records: readonly TelemetryRecord[]): void {
    for (const { activity } of records) {
      const { agent, service, parent, meaning } = activity;
      if (service === undefined) continue;
      if (agent === undefined) {
        if (isWork(meaning.kind) && this.withNamedAgents.has(service)) activity.awaitsName = true;
      } else if (agent !== service && (meaning.kind === "agent" || parent === undefined)) {
        remember(this.withNamedAgents, service, true, SERVICES_REMEMBERED);
      }
    }
  }

  /** The services whose clocks are behind. A Collector sends the spans of many in one request. */
  private lagsOf(spans: readonly Span[], sender: Sender | undefined): Map<string | undefined, Lag> {
    const latest = new Map<string | undefined, number>();
    for (const { service, end } of spans) latest.set(service, Math.max(latest.get(service) ?? 0, end));
    const lags = new Map<string | undefined, Lag>();
    for (const [service, end] of latest) {
      const lag = sender && this.fleet.senderClocks.lagOf(maskSecrets(service ?? "default"), sender, end);
      if (lag) lags.set(service, lag);
    }
    return lags;
  }

  private async foldOrSetAside(traceIds: string[]): Promise<void> {
    try {
      await this.foldTraces(traceIds);
    } catch (error) {
      if (isStoreDown(error)) throw error;
      // One broken trace must not hold up the others, so each is tried alone.
      for (const traceId of traceIds) {
        await (traceIds.length > 1 ? this.foldOrSetAside([traceId]) : this.setAside(traceId, error));
      }
    }
  }

  /** Traces that do not fit into the transaction stay due. */
  private async foldTraces(traceIds: string[]): Promise<void> {
    const { fleet } = this;
    // The time is read first, since a store that hangs in the transaction is an outage that nobody knows of yet.
    const now = fleet.now();
    const { rejected } = await fleet.transact(async (transaction, ingest) => {
      await transaction.lockTraces(traceIds);
      const events: SpanEvent[][] = [];
      let chars = 0;
      for (const traceId of traceIds) {
        const locked = await transaction.lockTrace(traceId, CHARS_PER_FOLD);
        chars += JSON.stringify(locked).length;
        const folded = foldStoredTrace(traceId, locked, fleet.rules, now, fleet.outage);
        await transaction.saveTrace(folded.record);
        await transaction.releaseSpans(traceId, folded.foldedSpanIds);
        events.push(folded.events);
        if (chars >= CHARS_PER_TRANSACTION) break;
      }
      return ingest(events.flat());
    });
    if (rejected[0]) {
      fleet.log.warn({ count: rejected.length, reason: rejected[0].reason }, "spans gave events that were rejected");
    }
  }

  /** The trace's spans stay in the store, but it is not tried again until another one comes. */
  private setAside(traceId: string, error: unknown): Promise<void> {
    this.fleet.log.error({ traceId, cause: messageOf(error) }, "a trace could not be folded, and is set aside");
    return this.fleet.store.transaction(async (transaction) => {
      const { record } = await transaction.lockTrace(traceId, 0);
      await transaction.saveTrace({ traceId, updatedAt: this.fleet.now(), state: record?.state ?? null });
    });
  }
}
