import protobuf from "protobufjs";
import { groupBy } from "../../src/traces/backtest/families.js";
import { OTLP_SCHEMA } from "../../src/traces/readers/otlp/protobuf.js";
import type { Attributes, SentSpan } from "./session-spans.js";

/** The default of the OpenTelemetry SDKs' batch processors. */
export const SPANS_PER_REQUEST = 512;

const STATUS = { ok: 1, error: 2 };
const requestType = protobuf.parse(OTLP_SCHEMA).root.lookupType("Request");

/** The bodies of the protobuf requests that send these spans. */
export function exportRequests(spans: readonly SentSpan[]): Uint8Array[] {
  const bodies: Uint8Array[] = [];
  for (let first = 0; first < spans.length; first += SPANS_PER_REQUEST) {
    const byService = groupBy(spans.slice(first, first + SPANS_PER_REQUEST), (span) => span.service);
    const resourceSpans = Array.from(byService, ([service, own]) => ({
      resource: { attributes: keyValues({ "service.name": service }) },
      scopeSpans: [{ scope: { name: "sessions" }, spans: own.map(spanMessage) }],
    }));
    bodies.push(requestType.encode(requestType.fromObject({ resourceSpans })).finish());
  }
  return bodies;
}

function spanMessage({ kind, traceId, spanId, parentId, name, start, end, failed, attributes }: SentSpan): object {
  return {
    traceId: Buffer.from(traceId, "hex"),
    spanId: Buffer.from(spanId, "hex"),
    parentSpanId: parentId && Buffer.from(parentId, "hex"),
    name,
    startTimeUnixNano: `${start}000000`,
    endTimeUnixNano: `${end}000000`,
    status: { code: failed ? STATUS.error : STATUS.ok },
    attributes: keyValues({ "openinference.span.kind": kind, ...attributes }),
  };
}

function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]) => {
    if (value === undefined) return [];
    // Protobuf's strings are UTF-8, which cannot hold half a character.
    return {
      key,
      value: typeof value === "number" ? { intValue: value } : { stringValue: Buffer.from(value).toString() },
    };
  });
}
