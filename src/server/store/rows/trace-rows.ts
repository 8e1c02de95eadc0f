import { createHash } from "node:crypto";
import { sql } from "kysely";
import type { HeldSpan, TraceRecord } from "../records.js";
import type { StoreTransaction } from "../store.js";
import type { Queries } from "../tables.js";
import { batches, fromBody, fromText, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { checkedLimit } from "./selection.js";

/** Traces share a fixed number of locks, since one request may bring more traces than a database has room for locks. */
const TRACE_LOCKS = 512;
const MAX_SPANS_AT_ONCE = 100_000;

export function traceLock(traceId: string): string {
  return `trace ${createHash("sha256").update(traceId).digest().readUInt16BE() % TRACE_LOCKS}`;
}

export async function getTrace(
  queries: Queries,
  traceId: string,
  maxChars?: number,
): ReturnType<StoreTransaction["lockTrace"]> {
  const id = toText(traceId);
  const trace = await queries.selectFrom("traces").selectAll().where("trace_id", "=", id).executeTakeFirst();
  const held = await oldestSpans(queries, id, maxChars);
  if (!trace || trace.body === null) return held;
  const due = trace.due_at !== null && { dueAt: trace.due_at };
  return { record: { traceId, ...due, updatedAt: trace.updated_at, state: fromBody(trace.body) }, ...held };
}

async function oldestSpans(
  queries: Queries,
  id: string,
  maxChars = Infinity,
): Promise<{ spans: HeldSpan[]; hasMore?: true }> {
  const held = queries.selectFrom("spans").where("trace_id", "=", id).orderBy("received_at").orderBy("seq");
  const sizes = await held
    .select(sql<number>`octet_length(body)`.as("chars"))
    .limit(MAX_SPANS_AT_ONCE + 1)
    .execute();
  let count = 0;
  let total = 0;
  for (const { chars } of sizes.slice(0, MAX_SPANS_AT_ONCE)) {
    total += chars;
    if (total > maxChars && count > 0) break;
    count++;
  }
  const rows = count === 0 ? [] : await held.select("body").limit(count).execute();
  return { spans: rows.map(({ body }) => fromBody<HeldSpan>(body)), ...(sizes.length > count && { hasMore: true }) };
}

export function saveTrace(queries: Queries, { traceId, dueAt, updatedAt, state }: TraceRecord): Promise<void> {
  const row = { trace_id: toText(traceId), due_at: dueAt ?? null, updated_at: updatedAt, body: JSON.stringify(state) };
  return insertRows(queries, "traces", [row], { replaceBy: ["trace_id"] });
}

export async function releaseSpans(queries: Queries, traceId: string, spanIds: readonly string[]): Promise<void> {
  const ofTrace = queries.deleteFrom("spans").where("trace_id", "=", toText(traceId));
  for (const batch of batches(spanIds)) await ofTrace.where("span_id", "in", batch.map(toText)).execute();
}

export async function holdSpans(queries: Queries, spans: readonly HeldSpan[], dueAt: number): Promise<void> {
  const rows = spans.map((span) => ({
    trace_id: toText(span.traceId),
    span_id: toText(span.spanId),
    received_at: span.receivedAt,
    body: JSON.stringify(span),
  }));
  await insertRows(queries, "spans", rows, { skipBy: ["trace_id", "span_id"] });
  const arrivals = new Map(rows.map((row) => [row.trace_id, row.received_at]));
  const sooner = sql<number>`case when traces.due_at < excluded.due_at then traces.due_at else excluded.due_at end`;
  for (const batch of batches([...arrivals])) {
    await queries
      .insertInto("traces")
      .values(batch.map(([id, receivedAt]) => ({ trace_id: id, due_at: dueAt, updated_at: receivedAt })))
      .onConflict((conflict) => conflict.column("trace_id").doUpdateSet({ due_at: sooner }))
      .execute();
  }
}

export async function dueTraces(queries: Queries, now: number, limit: number): Promise<string[]> {
  const due = queries.selectFrom("traces").select("trace_id").where("due_at", "<=", now);
  const rows = await due.orderBy("due_at").orderBy("updated_at").limit(checkedLimit(limit)).execute();
  return rows.map((row) => fromText(row.trace_id));
}
