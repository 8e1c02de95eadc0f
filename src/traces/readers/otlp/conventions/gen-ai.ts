import type { JsonObject } from "../../../../core/events/json.js";
import { asArray, asId, asObject, at } from "../../fields.js";
import { cacheTokens } from "../../model-output.js";
import type { Meaning, ModelMeaning, Usage } from "../activity.js";
import { jsonAt, nameAt, numberAt, valueAt } from "../attributes.js";
import { defined } from "../defined.js";
import { exchangeOf, type Message, promptOf, readMessage, readMessages, replyOf } from "../messages.js";
import { guardrailOf, retrievalOf, toolOutput } from "../payloads.js";
import type { Span } from "../span.js";

const MODEL_OPERATIONS = new Set(["chat", "generate_content", "text_completion"]);
/** Span events that hold what would otherwise be attributes. */
const CONTENT_EVENT = /^gen_ai\.(?:content\.(?:prompt|completion)|client\.inference\.operation\.details)$/;
const CHOICE_EVENT = "gen_ai.choice";
const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;

/** OpenTelemetry's GenAI conventions. */
export function genAi(span: Span): Meaning | undefined {
  const operation = nameAt(span.attributes, "gen_ai.operation.name");
  if (operation === undefined) return undefined;
  const attributes = withEventContent(span);
  if (MODEL_OPERATIONS.has(operation)) return genAiModelCall(span);
  if (operation === "execute_tool") return toolCall(span, attributes);
  if (operation === "invoke_agent" || operation === "invoke_workflow") {
    return {
      kind: "agent",
      name: operation === "invoke_workflow" ? nameAt(attributes, "gen_ai.workflow.name") : undefined,
      input: promptOf(sentMessages(span, attributes)),
      reply: replyOf(receivedMessages(span, attributes)),
      ...usage(attributes),
    };
  }
  if (operation === "retrieval") {
    const source = nameAt(attributes, "gen_ai.data_source.id") ?? span.name;
    const query = valueAt(attributes, "gen_ai.retrieval.query.text");
    return retrievalOf(source, query, jsonAt(attributes, "gen_ai.retrieval.documents"));
  }
  return operation.includes("guardrail") ? guardrailOf(span.name, attributes) : (handoff(span) ?? { kind: "other" });
}

/** Whether log records of this name hold the content of a model call. */
export function isGenAiEvent(name: string): boolean {
  return isWholeCall(name) || MESSAGE_EVENT.test(name) || name === CHOICE_EVENT;
}

/** Whether one event of this name holds a whole call, and not only one of its messages. */
export function isWholeCall(name: string): boolean {
  return name === "gen_ai.client.inference.operation.details";
}

/** A model call that is known from log records, which stand as the span's events. */
export function genAiLogs(span: Span): ModelMeaning {
  const meaning = genAiModelCall(span);
  const { text, calls, finishReason, outputTokens } = meaning;
  const isAnswered = (text ?? calls ?? finishReason ?? outputTokens ?? span.attributes["error.type"]) !== undefined;
  return isAnswered ? meaning : { ...meaning, isRequest: true };
}

/** Spans from before `gen_ai.operation.name` was required, told by their other attributes. */
export function genAiWithoutOperation(span: Span): Meaning | undefined {
  const { attributes } = span;
  if (nameAt(attributes, "gen_ai.tool.name")) return toolCall(span, attributes);
  if (nameAt(attributes, "gen_ai.guardrail.name")) return guardrailOf(span.name, attributes);
  const isModelCall =
    nameAt(attributes, "gen_ai.system", "gen_ai.provider.name") && usage(attributes).model && !/embed/i.test(span.name);
  return isModelCall ? genAiModelCall(span) : handoff(span);
}

const CACHE_READS = [
  "cache_read.input_tokens",
  "cache_read_input_tokens",
  "cache_read_tokens",
  "details.cache_read_tokens",
].map((name) => `gen_ai.usage.${name}`);
const CACHE_WRITES = [
  "cache_write.input_tokens",
  "cache_creation.input_tokens",
  "cache_creation_input_tokens",
  "details.cache_write_tokens",
].map((name) => `gen_ai.usage.${name}`);

/** A model call's `gen_ai.*` attributes, which other conventions use too, with their own messages. */
export function genAiModelCall(span: Span, sent?: Message[], received?: Message[]): ModelMeaning {
  const attributes = withEventContent(span);
  const exchange = exchangeOf(sent ?? sentMessages(span, attributes), received ?? receivedMessages(span, attributes));
  const reasons = jsonAt(attributes, "gen_ai.response.finish_reasons", "gen_ai.response.finish_reason");
  return {
    kind: "model",
    ...exchange,
    ...usage(attributes),
    finishReason: asId(asArray(reasons)[0] ?? reasons) ?? exchange.finishReason,
    responseId: nameAt(attributes, "gen_ai.response.id"),
    maxTokens: numberAt(attributes, "gen_ai.request.max_tokens"),
    costUsd: numberAt(attributes, "gen_ai.usage.cost"),
    settings: samplingSettings(attributes, "gen_ai.request."),
  };
}

export function samplingSettings(attributes: JsonObject, prefix: string): object | undefined {
  const temperature = numberAt(attributes, `${prefix}temperature`);
  const seed = numberAt(attributes, `${prefix}seed`);
  return temperature === undefined && seed === undefined ? undefined : defined({ temperature, seed });
}

function usage(attributes: JsonObject): Usage {
  return {
    model: nameAt(attributes, "gen_ai.response.model", "gen_ai.request.model"),
    inputTokens: numberAt(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
    ...cacheTokens(numberAt(attributes, ...CACHE_READS), numberAt(attributes, ...CACHE_WRITES)),
    outputTokens: numberAt(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
  };
}

function toolCall(span: Span, attributes: JsonObject): Meaning {
  // Google's ADK sums up parallel calls in one more span, and writes "{}" for content that it does not capture.
  if (span.name === "execute_tool (merged)") return { kind: "other" };
  const adkResponse = attributes["gcp.vertex.agent.tool_response"];
  const adkArgs = attributes["gcp.vertex.agent.tool_call_args"];
  const adk = adkArgs === "{}" && (adkResponse ?? "{}") === "{}" ? {} : attributes;
  const result = toolOutput(
    jsonAt(attributes, "gen_ai.tool.call.result") ?? jsonAt(adk, "gcp.vertex.agent.tool_response"),
  );
  return {
    kind: "tool",
    ...result,
    tool: nameAt(attributes, "gen_ai.tool.name") ?? span.name.replace(/^execute_tool /, ""),
    id: nameAt(attributes, "gen_ai.tool.call.id") ?? result.id,
    args: jsonAt(attributes, "gen_ai.tool.call.arguments") ?? jsonAt(adk, "gcp.vertex.agent.tool_call_args"),
  };
}

function handoff({ attributes }: Span): Meaning | undefined {
  const to = nameAt(attributes, "gen_ai.handoff.to_agent");
  return to === undefined ? undefined : { kind: "handoff", to };
}

function sentMessages(span: Span, attributes: JsonObject): Message[] {
  const adk = jsonAt(attributes, "gcp.vertex.agent.llm_request");
  const listed = jsonAt(attributes, "gen_ai.input.messages", "gen_ai.prompt") ?? at(adk, "contents");
  const messages =
    listed === undefined
      ? span.events.flatMap((event) => {
          const role = MESSAGE_EVENT.exec(event.name)?.[1];
          return role === undefined ? [] : [readMessage(eventBody(event.attributes), role)];
        })
      : readMessages(at(listed, "messages") ?? listed, "user");
  const parts = valueAt(attributes, "gen_ai.system_instructions") ?? at(adk, "config", "system_instruction");
  if (parts === undefined) return messages;
  return [readMessage({ parts }, "system"), ...messages.filter((message) => message.role !== "system")];
}

function receivedMessages(span: Span, attributes: JsonObject): Message[] {
  const listed =
    jsonAt(attributes, "gen_ai.output.messages", "gen_ai.completion") ??
    at(jsonAt(attributes, "gcp.vertex.agent.llm_response"), "content");
  if (listed !== undefined) return readMessages(listed, "assistant");
  const choices = span.events.filter(({ name }) => name === CHOICE_EVENT).map((event) => eventBody(event.attributes));
  return choices.map((choice) => {
    const message = asObject(jsonAt(choice, "message")) ?? { content: choice.message ?? null };
    return readMessage({ ...choice, ...message }, "assistant");
  });
}

function eventBody(attributes: JsonObject): JsonObject {
  return asObject(jsonAt(attributes, "gen_ai.event.content")) ?? attributes;
}

function withEventContent({ attributes, events }: Span): JsonObject {
  let merged = attributes;
  for (const event of events.filter(({ name }) => CONTENT_EVENT.test(name)).slice(0, 4)) {
    merged = { ...event.attributes, ...merged };
  }
  return merged;
}
