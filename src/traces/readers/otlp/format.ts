import { counted } from "../../../core/events/excerpt.js";
import { asString, at } from "../fields.js";
import type { FormatSession, Place, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { type Activity, isAgentWork } from "./activity.js";
import { BINARY_PROBLEM, BINARY_WARNING, decodeBinaryFile } from "./binary-file.js";
import { flushTrace } from "./fold.js";
import { compareText, fullerRecord } from "./fold-order.js";
import { interpretSpan } from "./interpret.js";
import { type RequestEntry, readRequest, signalOf } from "./request.js";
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

/** OpenTelemetry spans. A trace can go on in any later line or file, so events are given after the last file. */
export const otlp: TraceFormat = {
  id: "otlp",
  title: "OpenTelemetry (OTLP)",
  spansFiles: true,
  recognises: (value) => signalOf(value) === "traces",
  decodeBinary: decodeBinaryFile,
  start(): FormatSession {
    const traces = new Map<string, FoundTrace>();
    return {
      open: (_file, sink) => collectSpans(traces, sink),
      finish(): void {
        for (const trace of [...traces.values()].sort((a, b) => a.end - b.end || compareText(a.id, b.id))) {
          traces.delete(trace.id);
          emitTrace(trace);
        }
      },
    };
  },
};

function collectSpans(traces: Map<string, FoundTrace>, sink: TraceSink): TraceReader {
  let spanCount = 0;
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
      for (const entry of readRequest(record.value)) {
        const place = placeOf(record, entry);
        if (entry.span === undefined) {
          problem(entry.problem, place);
          continue;
        }
        if (entry.span.log) continue;
        const activity = interpretSpan(entry.span);
        spanCount++;
        if (isAgentWork(activity.meaning.kind)) needsWarning = false;
        keep(traces, entry.span.traceId, { activity, sink, place });
      }
    },
    end(): void {
      if (!needsWarning) return;
      const conventions = "GenAI, OpenInference, OpenLLMetry or AI SDK";
      sink.warning(
        `no agent's spans: of ${counted(spanCount, "span")}, none is an agent, model or tool span (${conventions})`,
      );
    },
  };
}

function keep(traces: Map<string, FoundTrace>, id: string, found: FoundSpan): void {
  const trace = traces.get(id) ?? { id, end: 0, spans: new Map<string, FoundSpan>() };
  traces.set(id, trace);
  const { activity } = found;
  const earlier = trace.spans.get(activity.id)?.activity;
  if (earlier === undefined || fullerRecord(earlier, activity) !== earlier) trace.spans.set(activity.id, found);
  trace.end = Math.max(trace.end, activity.end);
}

function placeOf(record: TraceRecord, { key, index, path }: RequestEntry): Place {
  const resource = record.placeOf(key, index);
  return { ...resource, path: `${resource.path ?? `${key}[${index}]`}${path}` };
}

function emitTrace({ id, spans }: FoundTrace): void {
  const activities = Array.from(spans.values(), (span) => span.activity);
  if (!activities.some(({ meaning }) => isAgentWork(meaning.kind))) return;
  let firstSink: TraceSink | undefined;
  for (const event of flushTrace(newTraceState(id), activities)) {
    const found = spans.get(event.span);
    firstSink ??= found?.sink;
    // An agent without a name is named after its file, so such a trace must stay with one file.
    const sink = event.agent === undefined ? firstSink : found?.sink;
    sink?.event(event, sink === found?.sink ? found.place : {});
  }
}
