import type { Signal } from "../../../traces/readers/otlp/span.js";
import { exportAnswer, type OtlpEncoding, otlpEncodingOf } from "../otlp-answers.js";
import { Refusal } from "../refusal.js";
import { senderOf, supervisedRunOf } from "../requests/headers.js";
import { type ExportCall, readSpans } from "../requests/otlp-body.js";

export type ExportedSignal = Signal | "metrics";

/** Takes an OTLP export, whether it came over HTTP or gRPC. Metrics are dropped with a success, so that exporters stay quiet. */
export async function acceptExport(call: ExportCall, signal: ExportedSignal): Promise<Response> {
  const { metrics, incoming } = call;
  const encoding = encodingOf(call);
  if (signal === "metrics") {
    await call.bodies.read(incoming);
    return exportAnswer(encoding);
  }
  const { spans, rejected } = await readSpans(call, encoding, signal);
  const supervised = supervisedRunOf(incoming);
  if (supervised) for (const span of spans) span.supervised ??= supervised;
  const { agentSpans, warning } = await call.spans.accept(spans, senderOf(incoming));
  metrics.countSpans("accepted", agentSpans);
  metrics.countSpans("dropped", spans.length - agentSpans);
  metrics.countSpans("rejected", rejected?.rejectedSpans ?? 0);
  // OTLP gives a warning as a partial success that rejects nothing.
  return exportAnswer(
    encoding,
    rejected ?? (warning ? { rejectedSpans: 0, errorMessage: warning } : undefined),
    signal,
  );
}

function encodingOf({ incoming }: ExportCall): OtlpEncoding {
  const encoding = otlpEncodingOf(incoming.headers["content-type"]);
  if (encoding) return encoding;
  throw new Refusal("unsupported_media_type", "The Content-Type must be application/x-protobuf or application/json.");
}
