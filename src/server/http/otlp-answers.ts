import protobuf from "protobufjs/minimal.js";
import type { Signal } from "../../traces/readers/otlp/span.js";
import type { Refusal } from "./refusal.js";

export type OtlpEncoding = "application/x-protobuf" | "application/json";

export interface PartialSuccess {
  rejectedSpans: number;
  errorMessage: string;
}

/** The `google.rpc.Code` of an HTTP status. Any other is INVALID_ARGUMENT. */
const RPC_CODES: Record<number, number> = { 401: 16, 403: 7, 404: 5, 405: 12, 408: 4, 413: 8, 429: 8, 503: 14 };
const INVALID_ARGUMENT = 3;
const UNAVAILABLE = 14;
const VARINT = 0;
const DELIMITED = 2;

export function otlpEncodingOf(contentType = ""): OtlpEncoding | undefined {
  const type = contentType.split(";")[0]?.trim().toLowerCase();
  if (type === "application/x-protobuf" || type === "application/protobuf") return "application/x-protobuf";
  return type === "application/json" ? type : undefined;
}

/** The response to an export. When it is empty, it is the same for traces, logs and metrics. */
export function exportAnswer(encoding: OtlpEncoding, partialSuccess?: PartialSuccess, signal?: Signal): Response {
  const headers = { "content-type": encoding };
  if (encoding === "application/json") {
    const { rejectedSpans: count, errorMessage } = partialSuccess ?? {};
    const named = { [signal === "logs" ? "rejectedLogRecords" : "rejectedSpans"]: count, errorMessage };
    return Response.json({ partialSuccess: partialSuccess && named }, { headers });
  }
  const writer = protobuf.Writer.create();
  if (partialSuccess) {
    const { rejectedSpans, errorMessage } = partialSuccess;
    numberAndText(writer.uint32(tag(1, DELIMITED)).fork(), rejectedSpans, errorMessage).ldelim();
  }
  return new Response(new Uint8Array(writer.finish()), { headers });
}

/** A refusal as a `google.rpc.Status`. */
export function statusAnswer(encoding: OtlpEncoding, { status, message, headers }: Refusal): Response {
  const code = RPC_CODES[status] ?? INVALID_ARGUMENT;
  const init = { status, headers: { ...headers, "content-type": encoding } };
  if (encoding === "application/json") return Response.json({ code, message }, init);
  return new Response(new Uint8Array(numberAndText(protobuf.Writer.create(), code, message).finish()), init);
}

/** A refusal as gRPC's status code, with the trailers that say when to try again. */
export function grpcStatus({ status, message, headers }: Refusal): {
  code: number;
  trailers: Record<string, Uint8Array>;
} {
  const seconds = Number(headers["retry-after"]);
  if (!seconds) return { code: RPC_CODES[status] ?? INVALID_ARGUMENT, trailers: {} };
  const field = (number: number, writer = protobuf.Writer.create()): protobuf.Writer =>
    writer.uint32(tag(number, DELIMITED));
  const retryInfo = field(1).fork().uint32(tag(1, VARINT)).uint32(seconds).ldelim().finish();
  const detail = field(2, field(1).string("type.googleapis.com/google.rpc.RetryInfo")).bytes(retryInfo).finish();
  const details = field(3, numberAndText(protobuf.Writer.create(), UNAVAILABLE, message))
    .bytes(detail)
    .finish();
  // OTLP asks for UNAVAILABLE under load. The Collector reads the wait from the details, and Python from a trailer of its own.
  return { code: UNAVAILABLE, trailers: { "grpc-status-details-bin": details, "google.rpc.retryinfo-bin": retryInfo } };
}

/** A partial success and a status both have a number as field 1 and a string as field 2. */
function numberAndText(writer: protobuf.Writer, number: number, text: string): protobuf.Writer {
  return writer.uint32(tag(1, VARINT)).uint32(number).uint32(tag(2, DELIMITED)).string(text);
}

function tag(field: number, wireType: number): number {
  return field * 8 + wireType;
}
