import { flushTrace, foldSpans } from "../src/traces/readers/otlp/fold.js";
import { interpretSpan } from "../src/traces/readers/otlp/interpret.js";
import type { Span } from "../src/traces/readers/otlp/span.js";
import { newTraceState, type SpanEvent, type TraceState } from "../src/traces/readers/otlp/trace-state.js";

export const TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";
export const EPOCH = Date.UTC(2026, 2, 2, 9);

type Attributes = Record<string, unknown>;
/** A span's number, its parent's (0 for none), and its start and end in milliseconds after `EPOCH`. */
type Position = [id: number, parent: number, start: number, end: number];

export const spanId = (id: number) => id.toString(16).padStart(16, "0");

/** Objects among the attributes become JSON text, as instrumentations write them. */
export function span([id, parent, start, end]: Position, attributes: Attributes = {}, more: Partial<Span> = {}): Span {
  const entries = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return {
    traceId: TRACE_ID,
    spanId: spanId(id),
    ...(parent ? { parentId: spanId(parent) } : {}),
    name: `span ${id}`,
    start: EPOCH + start,
    end: EPOCH + end,
    status: "unset",
    attributes: Object.fromEntries(
      entries.map(([key, value]) => [key, typeof value === "object" ? JSON.stringify(value) : value]),
    ),
    events: [],
    service: "greenhouse",
    scope: "gardening",
    ...more,
  } as Span;
}

export function agent(position: Position, name?: string, attributes: Attributes = {}, more: Partial<Span> = {}) {
  return span(position, { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, ...attributes }, more);
}

export function chat(position: Position, attributes: Attributes = {}, more: Partial<Span> = {}) {
  return span(position, { "gen_ai.operation.name": "chat", ...attributes }, more);
}

export function tool(position: Position, name: string, attributes: Attributes = {}, more: Partial<Span> = {}) {
  return span(position, { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, ...attributes }, more);
}

export const text = (role: string, content: string) => ({ role, parts: [{ type: "text", content }] });

/** The attributes of a response that asks for these calls. */
export function asking(...calls: [id: string, name: string, args?: unknown][]): Attributes {
  const parts = calls.map(([id, name, args]) => ({ type: "tool_call", id, name, arguments: args }));
  return { "gen_ai.output.messages": [{ role: "assistant", parts }] };
}

/** The attributes of a request that sends a tool's result back. */
export function returning(id: string, response: unknown): Attributes {
  return { "gen_ai.input.messages": [{ role: "tool", parts: [{ type: "tool_call_response", id, response }] }] };
}

/** The events of one instalment of a trace. */
export function fold(state: TraceState, spans: Span[], notDue: Span[] = []): SpanEvent[] {
  return foldSpans(state, spans.map(interpretSpan), notDue.map(interpretSpan));
}

/** The events of a whole trace. */
export function eventsOf(...spans: Span[]): SpanEvent[] {
  const state = newTraceState(TRACE_ID);
  return [...fold(state, spans), ...flushTrace(state)];
}

/** Events without what says where they are from, for exact comparison. */
export function bodies(events: SpanEvent[], ...types: string[]) {
  return events
    .filter((event) => types.length === 0 || types.includes(event.type))
    .map(({ id, span, agent, run, time, session, batch, ...body }: SpanEvent & { batch?: string }) => body);
}

function anyValue(value: unknown): object {
  if (typeof value === "number") return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  return typeof value === "boolean" ? { boolValue: value } : { stringValue: value };
}

const keyValues = (attributes: Attributes) =>
  Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));

const nanoseconds = (time: number) => `${Math.round(time * 1000)}000`;

/** An export request in OTLP JSON. */
export function request(...spans: Span[]) {
  return {
    resourceSpans: spans.map((one) => ({
      resource: { attributes: keyValues(one.service ? { "service.name": one.service } : {}) },
      scopeSpans: [
        {
          scope: { name: one.scope },
          spans: [
            {
              traceId: one.traceId,
              spanId: one.spanId,
              parentSpanId: one.parentId,
              name: one.name,
              startTimeUnixNano: nanoseconds(one.start),
              endTimeUnixNano: nanoseconds(one.end),
              status: { code: ["unset", "ok", "error"].indexOf(one.status), message: one.statusMessage },
              attributes: keyValues(one.attributes),
              events: one.events.map(({ name, attributes }) => ({ name, attributes: keyValues(attributes) })),
            },
          ],
        },
      ],
    })),
  };
}
