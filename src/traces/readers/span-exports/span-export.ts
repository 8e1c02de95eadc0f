import { excerpt } from "../../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../../core/events/json.js";
import { parseTime } from "../../../core/events/time.js";
import { asObject } from "../fields.js";
import type { FormatSession, Place, TraceFormat, TraceRecord, TraceSink } from "../format.js";
import { CollectedTraces, type FoundSpan } from "../otlp/collected-traces.js";
import { digest } from "../otlp/digest.js";
import { readRecords, type TelemetryRecord } from "../otlp/records.js";
import type { Span } from "../otlp/span.js";
import { reportUnread } from "../unread-tools.js";

/** What an export's reader gives its spans to. */
export interface SpanSink extends TraceSink {
  /** A span whose attributes follow a convention of OpenTelemetry. */
  span(span: Span, place: Place): void;
  /** A span that the reader has interpreted itself. */
  interpreted(record: TelemetryRecord, place: Place, unread?: FoundSpan["unread"]): void;
}

/** The reader of one scan. */
export interface ExportReader {
  /** Reads a record, or an element of one of its `lists`. Returns false if that is nothing of this format. */
  read(row: JsonObject, sink: SpanSink, place: Place): boolean;
  /** Adds to a trace what the export keeps outside its spans. */
  complete?(traceId: string, spans: FoundSpan[]): FoundSpan[];
  end?(): void;
}

interface SpanExport extends Pick<TraceFormat, "id" | "title" | "columns"> {
  /** The fields under which a record, or an element of such a field, may hold rows. */
  lists: string[];
  isRow(row: JsonObject): boolean;
  reader(): ExportReader;
}

/** The format of a tracing product's export. Its rows become spans, which are folded as those of OTLP are. */
export function spanExport({ lists, isRow, reader, ...format }: SpanExport): TraceFormat {
  const holdsRow = (value: Json | undefined): boolean => {
    if (Array.isArray(value)) return value.some(holdsRow);
    const object = asObject(value);
    return object !== undefined && (isRow(object) || lists.some((key) => holdsRow(object[key])));
  };
  const start = (): FormatSession => {
    const traces = new CollectedTraces();
    const { read, complete, end } = reader();
    const sinks: TraceSink[] = [];
    const visit = (value: Json, sink: SpanSink, place: Place, placeOf?: TraceRecord["placeOf"]): void => {
      const row = Array.isArray(value) ? { [lists[0] ?? ""]: value } : (asObject(value) ?? {});
      const held = lists.filter((key) => typeof row[key] === "object" && row[key] !== null);
      if (!read(row, sink, place) && held.length === 0) reportUnread(sink, row, place);
      for (const key of held) {
        for (const [index, inner] of [row[key] ?? null].flat().entries()) {
          const path = `${place.path ? `${place.path}.` : ""}${key}[${index}]`;
          visit(inner, sink, placeOf?.(key, index) ?? { line: place.line, path });
        }
      }
    };
    return {
      open(_file, sink) {
        sinks.push(sink);
        const interpreted: SpanSink["interpreted"] = (record, place, unread) =>
          traces.add(withHexIds(record), { sink, place, unread });
        const span: SpanSink["span"] = (each, place) => {
          for (const record of readRecords([each])) interpreted(record, place);
        };
        const { event, problem, warning } = sink;
        const spanSink = { event, problem, warning, span, interpreted };
        return { read: ({ value, place, placeOf }) => visit(value, spanSink, place, placeOf), end: () => {} };
      },
      finish() {
        const hasEvents = traces.finish(complete);
        end?.();
        if (!hasEvents)
          sinks[0]?.warning("no agent, model or tool spans; export whole traces, and not only their roots");
      },
    };
  };
  return { ...format, spansFiles: true, recognises: holdsRow, start };
}

/** The fold keeps spans in a plain object, by ids that OTLP has in hex. An export's may be any text, such as `__proto__`. */
function withHexIds(record: TelemetryRecord): TelemetryRecord {
  const asHex = (id: string): string => (/^[\da-f-]{1,64}$/i.test(id) ? id : digest(id));
  const { id, parent } = record.activity;
  const activity = { ...record.activity, id: asHex(id), ...(parent === undefined ? {} : { parent: asHex(parent) }) };
  return { ...record, activity };
}

/** A span's times in Unix milliseconds, or undefined after a problem. One that has not ended gets no duration. */
export function spanTimes(
  start: Json | undefined,
  end: Json | undefined,
  sink: TraceSink,
  place: Place,
): Pick<Span, "start" | "end"> | undefined {
  const [from, to] = [preciseTime(start), end ? preciseTime(end) : 0];
  if (from !== undefined && to !== undefined) return { start: from, end: Math.max(from, to) };
  const found = excerpt(JSON.stringify((from === undefined ? start : end) ?? null), 40);
  sink.problem(`a span's time must be written like 2026-03-02T09:00:00Z, and is ${found}`, place);
  return undefined;
}

/** Fast steps begin within one millisecond, so only the digits after it tell their order. */
function preciseTime(value: Json | undefined): number | undefined {
  const time = parseTime(value);
  const finer = typeof value === "string" ? /:\d\d\.\d{3}(\d+)/.exec(value)?.[1] : undefined;
  return time === undefined ? undefined : time + Number(`0.${finer ?? 0}`);
}
