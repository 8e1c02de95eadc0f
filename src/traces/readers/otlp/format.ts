import { counted } from "../../../core/events/excerpt.js";
import type { Json } from "../../../core/events/json.js";
import { asString, at, oneOrMany } from "../fields.js";
import type { FormatSession, Place, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { reportUnread } from "../unread-tools.js";
import { isAgentWork } from "./activity.js";
import { BINARY_PROBLEM, BINARY_WARNING, decodeBinaryFile } from "./binary-file.js";
import { CollectedTraces } from "./collected-traces.js";
import { clientOf, readRecords } from "./records.js";
import { type RequestEntry, readRequest, signalOf } from "./request.js";
import type { Span } from "./span.js";

/** OpenTelemetry spans and logs. */
export const otlp: TraceFormat = {
  id: "otlp",
  title: "OpenTelemetry (OTLP)",
  spansFiles: true,
  recognises: (value) => signalOf(value) !== undefined || jaegerRequests(value).length > 0,
  decodeBinary: decodeBinaryFile,
  start(): FormatSession {
    const traces = new CollectedTraces();
    const ofClients = new Set<TraceSink>();
    return {
      open: (_file, sink) => collectSpans(traces, ofClients, sink),
      finish(): void {
        if (traces.finish()) return;
        for (const sink of ofClients) sink.warning("no calls found; a coding agent exports most of them as logs");
      },
    };
  },
};

/** Jaeger's third API answers with a request under `result`, and its user interface saves a list of them as `data`. */
function jaegerRequests(value: Json): Json[] {
  return oneOrMany(at(value, "data") ?? at(value, "result")).filter((inner) => signalOf(inner) === "traces");
}

function collectSpans(traces: CollectedTraces, ofClients: Set<TraceSink>, sink: TraceSink): TraceReader {
  let spanCount = 0;
  let hasLogs = false;
  let needsWarning = true;
  const problem = (message: string, place: Place): void => {
    needsWarning = false;
    sink.problem(message, place);
  };
  const reader: TraceReader = {
    read(record): void {
      const wrapped = jaegerRequests(record.value);
      for (const value of wrapped) reader.read({ ...record, value });
      if (wrapped.length > 0) return;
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
        traces.add(read, { sink, place: places.get(read.span) ?? record.place });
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
  return reader;
}

function placeOf(record: TraceRecord, { key, index, path }: RequestEntry): Place {
  const resource = record.placeOf(key, index);
  return { ...resource, path: `${resource.path ?? `${key}[${index}]`}${path}` };
}
