import { counted } from "../../../core/events/excerpt.js";
import { asString, at } from "../fields.js";
import type { FormatSession, Place, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { reportUnread } from "../unread-tools.js";
import { type Activity, isAgentWork } from "./activity.js";
import { BINARY_PROBLEM, BINARY_WARNING, decodeBinaryFile } from "./binary-file.js";
import { flushTrace } from "./fold.js";
import { compareText, fullerRecord } from "./fold-order.js";
import { clientOf, readRecords, type TelemetryRecord } from "./records.js";
import { type RequestEntry, readRequest, signalOf } from "./request.js";
import type { Span } from "./span.js";
import { newTraceState } from "./trace-state.js";

interface FoundSpan {
  activity: Activity;
  sink: TraceSink;
  place: Place;
}

interface FoundTrace {
  id: string;
  end: number;
  spans: Map<string, FoundSpan>;
}

/** OpenTelemetry spans and logs. A trace can go on in any later line or file, so events are given after the last file. */
export const otlp: TraceFormat = {
  id: "otlp",
  title: "OpenTelemetry (OTLP)",
  spansFiles: true,
  recognises: (value) => signalOf(value) !== undefined,
  decodeBinary: decodeBinaryFile,
  start(): FormatSession {
    const traces = new Map<string, FoundTrace>();
    const ofClients = new Set<TraceSink>();
    return {
      open: (_file, sink) => collectSpans(traces, ofClients, sink),
      finish(): void {
        let hasEvents = false;
        for (const trace of [...traces.values()].sort((a, b) => a.end - b.end || compareText(a.id, b.id))) {
          traces.delete(trace.id);
          hasEvents = emitTrace(trace) || hasEvents;
        }
        if (hasEvents) return;
        for (const sink of ofClients) sink.warning("no calls found; a coding agent exports most of them as logs");
      },
    };
  },
};

function collectSpans(traces: Map<string, FoundTrace>, ofClients: Set<TraceSink>, sink: TraceSink): TraceReader {
  let spanCount = 0;
  let hasLogs = false;
  let needsWarning = true;
  const problem = (message: string, place: Place): void => {
    needsWarning = false;
    sink.problem(message, place);
  };
  return {
    read(record): void {
      const undecoded = asString(at(record.value, BINARY_PROBLEM));
      const cutOff = asString(at(record.value, BINARY_WARNING));
      if (undecoded) problem(undecoded, record.place);
      if (cutOff) sink.warning(cutOff, record.place);
      if (signalOf(record.value) === undefined) reportUnread(sink, record.value, record.place);
      const places = new Map<Span, Place>();
      for (const entry of readRequest(record.value)) {
        if (entry.span === undefined) problem(entry.problem, placeOf(record, entry));
        else places.set(entry.span, placeOf(record, entry));
      }
      if ([...places.keys()].some(clientOf)) ofClients.add(sink);
      spanCount += places.size;
      hasLogs ||= signalOf(record.value) === "logs";
      for (const read of readRecords([...places.keys()])) {
        if (isAgentWork(read.activity.meaning.kind)) needsWarning = false;
        keep(traces, read, { activity: read.activity, sink, place: places.get(read.span) ?? record.place });
      }
    },
    end(): void {
      if (!needsWarning || ofClients.has(sink)) return;
      if (hasLogs) {
        sink.warning("no agent's log records: none is a GenAI event within a span, or a known coding agent's event");
        return;
      }
      const conventions = "GenAI, OpenInference, OpenLLMetry or AI SDK";
      sink.warning(
        `no agent's spans: of ${counted(spanCount, "span")}, none is an agent, model or tool span (${conventions})`,
      );
    },
  };
}

function keep(traces: Map<string, FoundTrace>, { traceId: id, key }: TelemetryRecord, found: FoundSpan): void {
  const trace = traces.get(id) ?? { id, end: 0, spans: new Map<string, FoundSpan>() };
  traces.set(id, trace);
  const { activity } = found;
  const earlier = trace.spans.get(key)?.activity;
  if (earlier === undefined || fullerRecord(earlier, activity) !== earlier) trace.spans.set(key, found);
  trace.end = Math.max(trace.end, activity.end);
}

function placeOf(record: TraceRecord, { key, index, path }: RequestEntry): Place {
  const resource = record.placeOf(key, index);
  return { ...resource, path: `${resource.path ?? `${key}[${index}]`}${path}` };
}

/** Gives whether the trace had any events. */
function emitTrace({ id, spans }: FoundTrace): boolean {
  const activities = Array.from(spans.values(), (span) => span.activity);
  if (!activities.some(({ meaning }) => isAgentWork(meaning.kind))) return false;
  const byId = new Map(Array.from(spans.values(), (span) => [span.activity.id, span]));
  let firstSink: TraceSink | undefined;
  for (const event of flushTrace(newTraceState(id), activities)) {
    const found = byId.get(event.span);
    firstSink ??= found?.sink;
    // An agent without a name is named after its file, so such a trace must stay with one file.
    const sink = event.agent === undefined ? firstSink : found?.sink;
    sink?.event(event, sink === found?.sink ? found.place : {});
  }
  return firstSink !== undefined;
}
