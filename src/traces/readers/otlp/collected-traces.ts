import type { JsonObject } from "../../../core/events/json.js";
import type { Place, TraceSink } from "../format.js";
import { describeUnread } from "../unread-tools.js";
import { type Activity, isAgentWork, type Kind } from "./activity.js";
import { flushTrace } from "./fold.js";
import { compareText, fullerRecord } from "./fold-order.js";
import type { TelemetryRecord } from "./records.js";
import { newTraceState } from "./trace-state.js";

export interface FoundSpan {
  activity: Activity;
  sink: TraceSink;
  place: Place;
  /** The span shows calls that it gives no event for. That is a problem unless the trace has a span of this kind. */
  unread?: { message: string; unless: Kind };
}

interface FoundTrace {
  id: string;
  end: number;
  spans: Map<string, FoundSpan>;
}

const TOOL_NAME_KEY = /(?:^|[._])tool[._]?name$/i;
const KIND_KEY = /[._](?:kind|type)$/;

/** The spans of a scan's files. A trace can go on in any later line or file, so events are given after the last file. */
export class CollectedTraces {
  private readonly traces = new Map<string, FoundTrace>();

  add({ traceId: id, key, activity, span }: TelemetryRecord, source: Omit<FoundSpan, "activity">): void {
    const trace = this.traces.get(id) ?? { id, end: 0, spans: new Map<string, FoundSpan>() };
    this.traces.set(id, trace);
    trace.end = Math.max(trace.end, activity.end);
    const earlier = trace.spans.get(key)?.activity;
    if (earlier !== undefined && fullerRecord(earlier, activity) === earlier) return;
    const isUnknown = activity.meaning.kind === "other" && activity.turn === undefined;
    const unread = source.unread ?? (isUnknown ? unreadTool(span.attributes) : undefined);
    trace.spans.set(key, { ...source, activity, unread });
  }

  /** Gives all events, and returns whether there were any. `complete` may add what a format keeps outside its spans. */
  finish(complete = (_traceId: string, spans: FoundSpan[]): FoundSpan[] => spans): boolean {
    let hasEvents = false;
    for (const { id, spans } of [...this.traces.values()].sort((a, b) => a.end - b.end || compareText(a.id, b.id))) {
      this.traces.delete(id);
      hasEvents = emitTrace(id, complete(id, [...spans.values()])) || hasEvents;
    }
    return hasEvents;
  }
}

/** A span of a convention that is not known may still say that it is a tool's. */
function unreadTool(attributes: JsonObject): FoundSpan["unread"] {
  const telling = Object.entries(attributes).filter(
    ([key, value]) =>
      typeof value === "string" && (TOOL_NAME_KEY.test(key) || (KIND_KEY.test(key) && /^tool$/i.test(value))),
  );
  return telling.length > 0
    ? { message: describeUnread({ ...Object.fromEntries(telling), ...attributes }), unless: "tool" }
    : undefined;
}

/** Returns whether the trace had any events. */
function emitTrace(id: string, spans: FoundSpan[]): boolean {
  const activities = spans.map((span) => span.activity);
  // A model's messages tell of calls as well as the tools' own spans do.
  const kinds = new Set(
    activities.flatMap(({ meaning }): Kind[] =>
      meaning.kind === "model" && meaning.calls ? ["model", "tool"] : [meaning.kind],
    ),
  );
  const unexplained = spans.find(({ unread }) => unread && !kinds.has(unread.unless) && !kinds.has("tool"));
  if (unexplained?.unread) unexplained.sink.problem(unexplained.unread.message, unexplained.place);
  if (![...kinds].some(isAgentWork)) return false;
  const byId = new Map(spans.map((span) => [span.activity.id, span]));
  let firstSink: TraceSink | undefined;
  for (const event of flushTrace(newTraceState(id), activities)) {
    const found = byId.get(event.span);
    firstSink ??= found?.sink;
    // An agent without a name is named after its file, so such a trace must stay with one file.
    const sink = event.agent === undefined ? firstSink : found?.sink;
    const place = sink === found?.sink ? (found?.place ?? {}) : {};
    sink?.event(event, place);
    const { agent, run, session, time } = event;
    if (unexplained && event.type === "run_start") sink?.event({ type: "gap", agent, run, session, time }, place);
  }
  return firstSink !== undefined;
}
