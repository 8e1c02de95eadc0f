import { isObject, type Json, type JsonObject, setOwn } from "../../../core/events/json.js";
import { asId, asObject, asObjects, asString, at } from "../fields.js";
import type { Place } from "../format.js";
import { cellValue } from "./python-literal.js";
import { type SpanSink, spanExport, spanTimes } from "./span-export.js";

const COLUMN = "attributes.";

/** Phoenix's spans, as its user interface, its API and its command line give them, and as its data frame is saved. */
export const phoenix = spanExport({
  id: "phoenix",
  title: "Phoenix export",
  columns: [["context.spanid", "context.traceid"]],
  lists: ["data", "spans"],
  isRow: isSpan,
  reader: () => ({
    read(row, sink, place) {
      if (!isSpan(row)) return false;
      // By default, pandas writes JSON column by column.
      const indexes = Object.keys(asObject(row["context.span_id"]) ?? {});
      if (indexes.length === 0) readSpan(row, sink, place);
      for (const index of indexes) {
        const cells = Object.entries(row).map(([column, values]) => [column, at(values, index) ?? null]);
        readSpan(Object.fromEntries(cells), sink, { ...place, path: index });
      }
      return true;
    },
  }),
});

function isSpan(row: JsonObject): boolean {
  return idOf(row, "span_id") !== undefined && idOf(row, "trace_id") !== undefined && "start_time" in row;
}

function idOf(row: JsonObject, key: string): Json | undefined {
  return row[`context.${key}`] ?? at(row.context, key);
}

function readSpan(row: JsonObject, sink: SpanSink, place: Place): void {
  const [traceId, spanId] = [asId(idOf(row, "trace_id")), asId(idOf(row, "span_id"))];
  if (traceId === undefined || spanId === undefined) sink.problem('a span needs a "span_id" and a "trace_id"', place);
  const times = spanTimes(row.start_time, row.end_time, sink, place);
  if (traceId === undefined || spanId === undefined || times === undefined) return;
  const attributes: JsonObject = {};
  if (row.span_kind && row.span_kind !== "UNKNOWN") attributes["openinference.span.kind"] = row.span_kind;
  flatten(row.attributes, "", attributes);
  for (const [column, cell] of Object.entries(row)) {
    // An input or an output is text, whatever it looks like.
    const isList = column.endsWith("_messages") || /^[[{]+'/.test(asString(cell) ?? "");
    const value = isList && !column.endsWith(".value") ? cellValue(cell) : cell;
    if (/^attributes\.llm\.\w+_messages$/.test(column) && typeof value === "string") {
      sink.problem(`the column ${column} holds no list of messages; export the spans as JSONL`, place);
    }
    if (column.startsWith(COLUMN)) flatten(value, column.slice(COLUMN.length), attributes);
  }
  const status = asString(row.status_code ?? at(row.status, "status_code"))?.toLowerCase();
  const events = asObjects(cellValue(row.events)).map((event) => ({
    name: asString(event.name) ?? "",
    attributes: asObject(event.attributes) ?? {},
  }));
  const span = {
    traceId,
    spanId,
    parentId: asId(row.parent_id),
    name: asId(row.name) ?? "",
    ...times,
    attributes,
    events,
  };
  const statusMessage =
    asString(row.status_message ?? at(row.status, "description"))?.split(
      /\s*Traceback \(most recent call last\)/,
      1,
    )[0] || undefined;
  sink.span({ ...span, status: status === "ok" || status === "error" ? status : "unset", statusMessage }, place);
}

/** Phoenix nests the attributes that were sent with dotted names, and this gives them those names again. */
function flatten(value: Json | undefined, name: string, into: JsonObject): void {
  const isNested = Array.isArray(value) ? value.some(isObject) : isObject(value);
  if (isNested && name !== "metadata" && !name.endsWith(".value")) {
    for (const [key, inner] of Object.entries(value ?? {})) flatten(inner, name === "" ? key : `${name}.${key}`, into);
  } else if (value !== undefined && value !== null) {
    setOwn(into, name, value);
  }
}
