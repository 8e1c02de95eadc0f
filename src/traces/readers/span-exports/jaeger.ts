import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { parseTime } from "../../../core/events/time.js";
import { asArray, asId, asObject, asObjects, asString, at } from "../fields.js";
import type { Span } from "../otlp/span.js";
import { reportUnread } from "../unread-tools.js";
import { spanExport } from "./span-export.js";

/** The JSON that Jaeger's user interface downloads, which is also what `/api/traces` answers. */
export const jaeger = spanExport({
  id: "jaeger",
  title: "Jaeger export",
  lists: ["data"],
  isRow: isTrace,
  reader: () => ({
    read(trace, sink, place) {
      if (!isTrace(trace)) return false;
      for (const [index, written] of asArray(trace.spans).entries()) {
        const spanPlace = { line: place.line, path: `${place.path ? `${place.path}.` : ""}spans[${index}]` };
        const span = readSpan(asObject(written) ?? {}, trace.processes);
        if (span) sink.span(span, spanPlace);
        else if (!reportUnread(sink, written, spanPlace))
          sink.problem('a span needs a "traceID", a "spanID" and a "startTime"', spanPlace);
      }
      return true;
    },
  }),
});

function isTrace(row: JsonObject): boolean {
  return typeof row.traceID === "string" && Array.isArray(row.spans);
}

function readSpan(span: JsonObject, processes: Json | undefined): Span | undefined {
  const [traceId, spanId, micros] = [asId(span.traceID), asId(span.spanID), readNumber(span.startTime)];
  if (traceId === undefined || spanId === undefined || micros === undefined) return undefined;
  const attributes = tagsOf(span.tags);
  const process = span.process ?? at(processes, asString(span.processID) ?? "");
  // Jaeger writes a span's links as references too, of the type `FOLLOWS_FROM`.
  const parent = asObjects(span.references).find(
    ({ refType, traceID }) => refType === "CHILD_OF" && (traceID ?? traceId) === traceId,
  );
  const code = attributes["otel.status_code"];
  const hasFailed = code === "ERROR" || attributes.error === true || attributes.error === "true";
  const [start, end] = [micros / 1000, (micros + Math.max(0, readNumber(span.duration) ?? 0)) / 1000];
  if (start < 0 || parseTime(new Date(end)) === undefined) return undefined;
  return {
    traceId,
    spanId,
    parentId: asId(parent?.spanID ?? span.parentSpanID),
    name: asString(span.operationName) ?? "",
    start,
    end,
    status: hasFailed ? "error" : code === "OK" ? "ok" : "unset",
    statusMessage: asId(attributes["otel.status_description"]),
    attributes,
    events: asObjects(span.logs)
      .map(({ fields }) => tagsOf(fields))
      .map((fields) => ({ name: asString(fields.event) ?? "", attributes: fields })),
    service: asId(at(process, "serviceName")),
    scope: asId(attributes["otel.scope.name"] ?? attributes["otel.library.name"]),
  };
}

function tagsOf(tags: Json | undefined): JsonObject {
  return Object.fromEntries(asObjects(tags).map(({ key, value }) => [asString(key) ?? "", value ?? null]));
}
