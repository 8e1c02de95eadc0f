import { createRequire } from "node:module";
import type { Reader, Type } from "protobufjs";
import type { Json } from "../../../core/events/json.js";
import type { Signal } from "./span.js";

/** The fields of OTLP that are read. It is declared as proto2 so that a false, 0 or "" that was sent stays present. */
export const OTLP_SCHEMA = `
  syntax = "proto2";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { optional Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeSpans { optional Scope scope = 1; repeated Span spans = 2; }
  message Scope { optional string name = 1; }
  message Span {
    optional bytes trace_id = 1;
    optional bytes span_id = 2;
    optional bytes parent_span_id = 4;
    optional string name = 5;
    optional fixed64 start_time_unix_nano = 7;
    optional fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9;
    repeated Event events = 11;
    optional Status status = 15;
  }
  message LogsRequest { repeated ResourceLogs resource_logs = 1; }
  message ResourceLogs { optional Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
  message ScopeLogs { optional Scope scope = 1; repeated LogRecord log_records = 2; }
  message LogRecord {
    optional fixed64 time_unix_nano = 1;
    optional AnyValue body = 5;
    repeated KeyValue attributes = 6;
    optional bytes trace_id = 9;
    optional bytes span_id = 10;
    optional fixed64 observed_time_unix_nano = 11;
    optional string event_name = 12;
  }
  message Event { optional string name = 2; repeated KeyValue attributes = 3; }
  message Status { optional string message = 2; optional int32 code = 3; }
  message KeyValue { optional string key = 1; optional AnyValue value = 2; }
  message AnyValue {
    oneof value {
      string string_value = 1;
      bool bool_value = 2;
      int64 int_value = 3;
      double double_value = 4;
      ArrayValue array_value = 5;
      KeyValueList kvlist_value = 6;
      bytes bytes_value = 7;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
`;

interface Decoder {
  requestTypes: Record<Signal, Type>;
  Reader: typeof Reader;
}

let loaded: Decoder | undefined;

/**
 * One protobuf export request as OTLP JSON, with base64 ids. Throws if the bytes are no such message.
 * `beforeField` may throw, to stop a decoding that grows too large.
 */
export function decodeProtobufRequest(bytes: Uint8Array, signal: Signal = "traces", beforeField?: () => void): Json {
  loaded ??= load();
  const requestType = loaded.requestTypes[signal];
  const reader = loaded.Reader.create(bytes);
  if (beforeField) {
    const { tag } = reader;
    reader.tag = (): number => {
      beforeField();
      return tag.call(reader);
    };
  }
  return requestType.toObject(requestType.decode(reader), { longs: String, bytes: String, json: true });
}

/** Loaded on first use, since most scans meet no binary file. */
function load(): Decoder {
  const protobuf: typeof import("protobufjs") = createRequire(import.meta.url)("protobufjs");
  const { root } = protobuf.parse(OTLP_SCHEMA);
  const requestTypes = { traces: root.lookupType("Request"), logs: root.lookupType("LogsRequest") };
  return { requestTypes, Reader: protobuf.Reader };
}
