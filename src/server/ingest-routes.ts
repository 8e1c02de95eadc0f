import * as z from "zod/mini";
import { type Json, parseJson } from "../events/json.js";
import { messageOf } from "../events/printable.js";
import { isAgents } from "../readers/otlp/activity.js";
import { interpretSpan } from "../readers/otlp/interpret.js";
import { decodeProtobufRequest } from "../readers/otlp/protobuf.js";
import { isTraceRequest, readRequest } from "../readers/otlp/request.js";
import type { Span } from "../readers/otlp/span.js";
import { ingestAnswer } from "./answers.js";
import { MAX_BATCH_EVENTS, parseEventBatch } from "./event-batch.js";
import { textOf } from "./json-text.js";
import { exportAnswer, type OtlpEncoding, otlpEncodingOf, type PartialSuccess } from "./otlp-answers.js";
import { flag } from "./queries.js";
import { Refusal } from "./refusal.js";
import { type Call, type Route, route } from "./route.js";

const OTLP = {
  method: "POST",
  needs: "ingest",
  intake: "otlp",
  body: "OtlpRequest",
  answer: ["application/x-protobuf", "application/json"],
} satisfies Partial<Route>;

export const INGEST_ROUTES: Route[] = [
  route({
    id: "sendEvents",
    method: "POST",
    path: "/api/v1/events",
    needs: "ingest",
    intake: "events",
    summary:
      "Send events. A bad one is rejected alone. With import=true, which needs the admin token, they page nobody",
    query: z.object({ import: flag() }),
    body: "Events",
    answer: ingestAnswer,
    async handle({ access, bodies, fleet, metrics, incoming, query }) {
      if (query.import) access.check(incoming.headers, "admin");
      const inputs = parseEventBatch(textOf(await bodies.read(incoming)), fleet.settings.limits.maxDepth);
      const answer = await fleet.ingest(inputs, { imported: query.import });
      metrics.countEvents("accepted", answer.accepted);
      metrics.countEvents("duplicate", answer.duplicate);
      metrics.countEvents("rejected", answer.rejected.length);
      return answer;
    },
  }),
  route({
    ...OTLP,
    id: "exportTraces",
    path: "/v1/traces",
    summary: "Send OpenTelemetry spans (OTLP/HTTP)",
    async handle(call) {
      const { bodies, fleet, metrics, incoming } = call;
      const encoding = encodingOf(call);
      const { spans, rejected } = spansOf(
        decode(await bodies.read(incoming), encoding, fleet.settings.limits.maxDepth),
      );
      // Others' spans are held too, as they may tie an agent's spans together, but they give no events.
      const agents = spans.filter((span) => isAgents(interpretSpan(span).meaning.kind)).length;
      await call.spans.accept(spans);
      metrics.countSpans("accepted", agents);
      metrics.countSpans("dropped", spans.length - agents);
      metrics.countSpans("rejected", rejected?.rejectedSpans ?? 0);
      return exportAnswer(encoding, rejected);
    },
  }),
  ...(["Logs", "Metrics"] as const).map((signal) =>
    route({
      ...OTLP,
      id: `export${signal}`,
      path: `/v1/${signal.toLowerCase()}`,
      summary: `${signal} are accepted and dropped, so that exporters report no errors`,
      async handle(call) {
        const encoding = encodingOf(call);
        await call.bodies.read(call.incoming);
        return exportAnswer(encoding);
      },
    }),
  ),
];

function encodingOf({ incoming }: Call<never>): OtlpEncoding {
  const encoding = otlpEncodingOf(incoming.headers["content-type"]);
  if (encoding) return encoding;
  throw new Refusal("unsupported_media_type", "The Content-Type must be application/x-protobuf or application/json.");
}

function decode(body: Buffer, encoding: OtlpEncoding, maxDepth: number): Json[] {
  if (body.length === 0) return [];
  const text = encoding === "application/json" ? textOf(body) : undefined;
  let decoded: Json;
  try {
    decoded = text === undefined ? decodeProtobufRequest(body) : parseJson(text, maxDepth);
  } catch (error) {
    throw new Refusal("bad_request", `The body is no OTLP request in ${encoding}: ${messageOf(error)}`);
  }
  const requests = Array.isArray(decoded) ? decoded : [decoded];
  if (requests.every((request) => isTraceRequest(request) || JSON.stringify(request) === "{}")) return requests;
  throw new Refusal("bad_request", 'The body has no "resourceSpans". Events go to /api/v1/events.');
}

function spansOf(requests: Json[]): { spans: Span[]; rejected?: PartialSuccess } {
  const spans: Span[] = [];
  let rejected: PartialSuccess | undefined;
  for (const request of requests) {
    for (const { span, problem, key, index, path } of readRequest(request)) {
      if (span === undefined) {
        rejected ??= { rejectedSpans: 0, errorMessage: `${key}[${index}]${path}: ${problem}` };
        rejected.rejectedSpans++;
      } else if (spans.push(span) > MAX_BATCH_EVENTS) {
        throw new Refusal("too_large", `A request may have ${MAX_BATCH_EVENTS} spans. Send smaller batches.`);
      }
    }
  }
  return { spans, rejected };
}
