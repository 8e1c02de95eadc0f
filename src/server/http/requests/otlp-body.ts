import { type Json, parseJson } from "../../../core/events/json.js";
import { messageOf } from "../../../core/events/printable.js";
import { MAX_BATCH_EVENTS } from "../../../traces/readers/input/event-body.js";
import { decodeProtobufRequest } from "../../../traces/readers/otlp/protobuf.js";
import { readRequest, signalOf } from "../../../traces/readers/otlp/request.js";
import type { Signal, Span } from "../../../traces/readers/otlp/span.js";
import type { OtlpEncoding, PartialSuccess } from "../otlp-answers.js";
import { Refusal } from "../refusal.js";
import type { Services } from "../routes/route.js";
import type { Incoming } from "./body-reader.js";
import { COST, costOfParsing } from "./request-memory.js";

export type ExportCall = Services & { incoming: Incoming };

const NOUNS = { traces: ["spans", "resourceSpans"], logs: ["events", "resourceLogs"] };

/** The spans or log records in the body of an export request, and a report of those that cannot be read. */
export async function readSpans(
  call: ExportCall,
  encoding: OtlpEncoding,
  signal: Signal,
): Promise<{ spans: Span[]; rejected?: PartialSuccess }> {
  const spans: Span[] = [];
  let rejected: PartialSuccess | undefined;
  for (const request of await readRequests(call, encoding, signal)) {
    for (const { span, problem, key, index, path } of readRequest(request)) {
      if (span === undefined) {
        rejected ??= { rejectedSpans: 0, errorMessage: `${key}[${index}]${path}: ${problem}` };
        rejected.rejectedSpans++;
      } else {
        spans.push(span);
        call.bodies.memory.claim(call.incoming, COST.item);
      }
      if (spans.length + (rejected?.rejectedSpans ?? 0) > MAX_BATCH_EVENTS) {
        throw new Refusal(
          "too_large",
          `A request may have ${MAX_BATCH_EVENTS} ${NOUNS[signal][0]}. Send smaller batches.`,
        );
      }
    }
  }
  return { spans, rejected };
}

async function readRequests(
  { bodies, fleet, incoming }: ExportCall,
  encoding: OtlpEncoding,
  signal: Signal,
): Promise<Json[]> {
  const body = await (encoding === "application/json" ? bodies.readJsonText(incoming) : bodies.read(incoming));
  if (body.length === 0) return [];
  let decoded: Json;
  try {
    decoded =
      typeof body === "string"
        ? parseJson(body, fleet.settings.limits.maxDepth)
        : decodeClaimingMemory(body, signal, (bytes) => bodies.memory.claim(incoming, bytes));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal("bad_request", `The body is no OTLP request in ${encoding}: ${messageOf(error)}`);
  }
  const requests = Array.isArray(decoded) ? decoded : [decoded];
  if (requests.every((request) => signalOf(request) === signal || JSON.stringify(request) === "{}")) return requests;
  throw new Refusal("bad_request", `The body has no "${NOUNS[signal][1]}". Events go to /api/v1/events.`);
}

/** Two bytes of protobuf can decode into an object, so memory is claimed for each field before it is decoded. */
function decodeClaimingMemory(body: Buffer, signal: Signal, claim: (bytes: number) => void): Json {
  // Attributes hold JSON as text, which is parsed later.
  claim(costOfParsing(body));
  return decodeProtobufRequest(body, signal, () => claim(COST.container));
}
