import { isObject, type Json, type JsonObject, setOwn } from "../../../core/events/json.js";
import { readBoolean, readNumber, snakeCase } from "../../../core/events/spelling.js";
import { parseTime } from "../../../core/events/time.js";
import { asArray, asId, asObject, asObjects, asString, at } from "../fields.js";
import { defined } from "./defined.js";
import { digest } from "./digest.js";
import { sliceAt } from "./slice-attributes.js";
import type { Signal, Span } from "./span.js";

/** A span or a log record of a request, or the reason why it is none. It stands at `key[index]` and then `path`. */
export type RequestEntry = { key: string; index: number; path: string } & (
  | { span: Span; problem?: never }
  | { problem: string; span?: never }
);

/** The keys of a request's three levels of lists. Tempo exports `batches`, and protobuf's printers can keep snake_case. */
const KEYS: Record<Signal, { resources: string[]; scopes: string[]; items: string[] }> = {
  traces: {
    resources: ["resourceSpans", "resource_spans", "batches"],
    scopes: ["scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans"],
    items: ["spans"],
  },
  logs: {
    resources: ["resourceLogs", "resource_logs"],
    scopes: ["scopeLogs", "scope_logs"],
    items: ["logRecords", "log_records"],
  },
};
const MAX_NANOSECONDS = 2 ** 64;

/** What an export request holds. Undefined for metrics, and for a value that is no request. */
export function signalOf(value: Json): Signal | undefined {
  const key = firstKey(value, KEYS.traces.resources);
  if (key === undefined) return firstKey(value, KEYS.logs.resources) === undefined ? undefined : "logs";
  const hasSpans = key !== "batches" || asArray(at(value, key)).some((batch) => firstKey(batch, KEYS.traces.scopes));
  return hasSpans ? "traces" : undefined;
}

/** The spans or the events of one export request in OTLP JSON. Log records without an event's name are left out. */
export function* readRequest(request: Json): Generator<RequestEntry> {
  const signal = signalOf(request);
  if (signal === undefined) return;
  const { resources, scopes, items } = KEYS[signal];
  const key = firstKey(request, resources) ?? "";
  for (const [index, resource] of listOf(at(request, key)).entries()) {
    if (!isObject(resource)) yield { key, index, path: "", problem: `"${key}" must be a list of objects` };
    const attributes = readAttributes(at(resource, "resource", "attributes"));
    const service = asId(attributes["service.name"]);
    const [agent, run] = [asId(attributes["telltale.agent"]), asId(attributes["telltale.run"])];
    const shared = defined({ supervised: agent && run ? { agent, run } : undefined, slice: sliceAt(attributes) });
    const scopeKey = firstKey(resource, scopes) ?? "";
    for (const [scopeIndex, group] of listOf(at(resource, scopeKey)).entries()) {
      const groupPath = `.${scopeKey}[${scopeIndex}]`;
      if (!isObject(group)) yield { key, index, path: groupPath, problem: `"${scopeKey}" must be a list of objects` };
      const scope = asId(at(at(group, "scope") ?? field(group, "instrumentationLibrary"), "name"));
      const itemKey = firstKey(group, items) ?? "";
      for (const [itemIndex, value] of listOf(at(group, itemKey)).entries()) {
        const path = `${groupPath}.${itemKey}[${itemIndex}]`;
        const span = (signal === "logs" ? readLog : readSpan)(value, service, scope);
        if (typeof span === "string") yield { key, index, path, problem: span };
        else if (span !== undefined) yield { key, index, path, span: Object.assign(span, shared) };
      }
    }
  }
}

function readLog(value: Json, service: string | undefined, scope: string | undefined): Span | string | undefined {
  if (!isObject(value)) return "a log record must be an object";
  const attributes = readAttributes(value.attributes);
  // The attribute comes first, because Codex writes a place in its source code into the field.
  const name = asId(attributes["event.name"]) ?? asId(field(value, "eventName"));
  if (name === undefined) return undefined;
  const stated = readTime(field(value, "timeUnixNano"));
  const time = stated === 0 ? readTime(field(value, "observedTimeUnixNano")) : stated;
  if (time === undefined) return `a log record's time must be in Unix nanoseconds`;
  return defined({
    traceId: readId(field(value, "traceId"), 32) ?? "",
    spanId: readId(field(value, "spanId"), 16) ?? "",
    name,
    start: time,
    end: time,
    status: "unset",
    attributes,
    events: [],
    service,
    scope,
    log: { body: readValue(value.body) },
  });
}

function readSpan(value: Json, service: string | undefined, scope: string | undefined): Span | string {
  if (!isObject(value)) return "a span must be an object";
  const traceId = readId(field(value, "traceId"), 32);
  const spanId = readId(field(value, "spanId"), 16);
  if (traceId === undefined || spanId === undefined) return `a span needs a "${traceId ? "spanId" : "traceId"}"`;
  const start = readTime(field(value, "startTimeUnixNano"));
  const end = readTime(field(value, "endTimeUnixNano"));
  if (start === undefined || end === undefined) {
    return `a span's "${start === undefined ? "start" : "end"}TimeUnixNano" must be a time in Unix nanoseconds`;
  }
  return defined({
    traceId,
    spanId,
    parentId: readId(field(value, "parentSpanId"), 16),
    name: asString(value.name) ?? "",
    start: start || end,
    end: Math.max(start, end),
    status: readStatus(at(value, "status", "code")),
    statusMessage: asId(at(value, "status", "message")),
    attributes: readAttributes(value.attributes),
    events: asObjects(value.events).map((event) => ({
      name: asString(event.name) ?? "",
      attributes: readAttributes(event.attributes),
    })),
    service,
    scope,
  });
}

/** Hex of either case or base64. Any other spelling still tells spans apart, so it is kept as a digest. */
function readId(value: Json | undefined, digits: number): string | undefined {
  const id = asId(value);
  if (id === undefined) return undefined;
  let hex = /^(?:0x)?([\da-f]{1,32})$/i.exec(id)?.[1]?.toLowerCase().padStart(digits, "0");
  if (hex?.length !== digits) hex = /^[\w+/-]{11,22}={0,2}$/.test(id) ? Buffer.from(id, "base64").toString("hex") : "";
  if (hex.length !== digits) return digest(id, digits);
  return /^0+$/.test(hex) ? undefined : hex;
}

function readTime(value: Json | undefined): number | undefined {
  if (value === undefined || value === null || value === "") return 0;
  const nanoseconds = readNumber(value);
  if (nanoseconds === undefined) return parseTime(value);
  return nanoseconds >= 0 && nanoseconds < MAX_NANOSECONDS ? Math.round(nanoseconds / 1e3) / 1e3 : undefined;
}

function readStatus(code: Json | undefined): Span["status"] {
  const word = asId(code)?.toUpperCase().replace("STATUS_CODE_", "");
  if (word === "2" || word === "ERROR") return "error";
  return word === "1" || word === "OK" ? "ok" : "unset";
}

function readAttributes(list: Json | undefined): JsonObject {
  if (isObject(list)) return list;
  const attributes: JsonObject = {};
  for (const { key, value } of asObjects(list)) {
    const read = readValue(value);
    if (typeof key === "string" && read !== null) setOwn(attributes, key, read);
  }
  return attributes;
}

function readValue(wrapped: Json | undefined): Json {
  if (!isObject(wrapped)) return wrapped ?? null;
  for (const [kind, value] of Object.entries(wrapped)) {
    if (value === null) continue;
    if (kind.startsWith("array")) return asArray(at(value, "values")).map(readValue);
    if (kind.startsWith("kvlist")) return readAttributes(at(value, "values"));
    if (kind.startsWith("bool")) return readBoolean(value) ?? null;
    if (kind.startsWith("double")) return readNumber(value) ?? value;
    // An integer too long for a double stays a string of digits.
    if (kind.startsWith("int")) return Number.isSafeInteger(readNumber(value)) ? Number(value) : value;
    if (kind.startsWith("string") || kind.startsWith("bytes")) return value;
  }
  return null;
}

function field(value: Json, name: string): Json | undefined {
  return at(value, name) ?? at(value, snakeCase(name));
}

function firstKey(value: Json, keys: string[]): string | undefined {
  return keys.find((key) => asObject(value)?.[key] !== undefined);
}

/** Some converters write a list of one without its brackets. */
function listOf(value: Json | undefined): Json[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}
