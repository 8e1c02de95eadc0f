import { asString } from "../fields.js";
import { type Activity, type Convention, isAgentWork, isWork, type Meaning } from "./activity.js";
import { nameAt, valueAt } from "./attributes.js";
import { aiSdk } from "./conventions/ai-sdk.js";
import { genAi, genAiWithoutOperation } from "./conventions/gen-ai.js";
import { isOpenAiAgents, openInference } from "./conventions/open-inference.js";
import { openLlmetry } from "./conventions/open-llmetry.js";
import { defined, filledFrom } from "./defined.js";
import { joinSlices, sliceAt } from "./slice-attributes.js";
import type { Span } from "./span.js";

/** Where a span follows several, the first decides what it is and the others fill the gaps. */
const CONVENTIONS: Convention[] = [aiSdk, openInference, genAi, openLlmetry];

const AGENT_KEYS = ["gen_ai.agent.name", "agent.name", "ai.telemetry.functionId", "traceloop.workflow.name"];
const SESSION_KEYS = [
  "gen_ai.conversation.id",
  "session.id",
  "ai.telemetry.metadata.sessionId",
  "traceloop.association.properties.session_id",
  "traceloop.association.properties.thread_id",
];
const REQUEST_KEYS = ["gen_ai.input.messages", "ai.prompt.messages", "input.value"];
const RESPONSE_KEYS = ["gen_ai.output.messages", "output.value"];
/** A call that the model's provider runs has no span, and no result in the next request. */
const PROVIDER_CALL = /"type":\s*"(?:server_tool_(?:call|use)|(?:web_search|file_search|code_interpreter|mcp)_call)"/;
/** Someone called the work off, which is no failure of the agent. */
const INTERRUPTION =
  /(?:^|\.)(?:CancelledError|AbortError|KeyboardInterrupt|GraphInterrupt|OperationCanceledException)$/;

export function interpretSpan(span: Span): Activity {
  return activityOf(span, meaningOf(span));
}

export function activityOf(span: Span, meaning: Meaning): Activity {
  const agent = (meaning.kind === "agent" ? meaning.name : undefined) ?? nameAt(span.attributes, ...AGENT_KEYS);
  // `unknown_service` is the SDKs' default, and no agent's name.
  const service = span.service?.startsWith("unknown_service") ? undefined : span.service;
  const awaitsName = agent === undefined && isWork(meaning.kind) && (service === undefined || isOpenAiAgents(span));
  return defined({
    id: span.spanId,
    parent: span.parentId,
    start: span.start,
    end: span.end,
    agent,
    service,
    awaitsName: awaitsName || undefined,
    session: nameAt(span.attributes, ...SESSION_KEYS),
    slice: joinSlices([sliceAt(span.attributes), span.slice]),
    scope: span.scope,
    ...outcomeOf(span, meaning),
    meaning: defined(meaning.kind === "model" && isPartial(span) ? { ...meaning, isPartial: true } : meaning),
  });
}

function isPartial({ attributes }: Span): boolean {
  const isCut = (text: string): boolean => /^\s*(?:\[\s*\{|\{\s*")/.test(text) && !/[\]}]$/.test(text.trimEnd());
  const sent = asString(valueAt(attributes, ...REQUEST_KEYS)) ?? "";
  const received = valueAt(attributes, ...RESPONSE_KEYS) ?? "";
  const text = asString(received) ?? JSON.stringify(received);
  return isCut(sent) || isCut(text) || PROVIDER_CALL.test(text);
}

function meaningOf(span: Span): Meaning {
  const readings = CONVENTIONS.flatMap((convention) => convention(span) ?? []);
  const first = readings.find(({ kind }) => isAgentWork(kind)) ?? readings.find(({ kind }) => kind === "chain");
  if (first === undefined) return readings[0] ?? genAiWithoutOperation(span) ?? { kind: "other" };
  return readings.filter(({ kind }) => kind === first.kind).reduce((own, other) => filledFrom(own, other));
}

export function outcomeOf(span: Span, meaning: Meaning): Pick<Activity, "outcome" | "error"> {
  if (span.status === "ok") {
    // OpenInference sets OK on any return, also of an error as text, so there the output is judged.
    const hasOutput = meaning.kind === "tool" && meaning.output !== undefined;
    return hasOutput && "openinference.span.kind" in span.attributes ? {} : { outcome: "ok" };
  }
  const errorType = nameAt(span.attributes, "error.type");
  if (span.status === "unset" && errorType === undefined) return {};
  const exception = span.events.findLast(({ name }) => name === "exception")?.attributes ?? {};
  const type = nameAt(exception, "exception.type") ?? errorType;
  if (INTERRUPTION.test(type ?? "")) return { outcome: "cancelled" };
  return { outcome: "error", error: span.statusMessage ?? nameAt(exception, "exception.message") ?? type };
}
