import type { JsonObject } from "../../../../core/events/json.js";
import { asObject, at } from "../../fields.js";
import { cacheTokens } from "../../model-output.js";
import type { Meaning } from "../activity.js";
import { jsonAt, listAt, nameAt, numberAt, valueAt } from "../attributes.js";
import { exchangeOf, type Message, readMessage } from "../messages.js";
import { guardrailOf, promptIn, replyIn, retrievalOf, toolOutput } from "../payloads.js";
import type { Span } from "../span.js";
import { samplingSettings } from "./gen-ai.js";

/** Arize's OpenInference conventions. */
export function openInference(span: Span): Meaning | undefined {
  const { attributes } = span;
  const kind = nameAt(attributes, "openinference.span.kind");
  if (kind === undefined) return undefined;
  const name = nameAt(attributes, "agent.name", "graph.node.id");
  switch (kind.toUpperCase()) {
    case "AGENT":
      // A LangGraph node is marked as an agent for having the word in its name, but it is one step of the graph.
      if (graphNodeOf(attributes) === span.name) return { kind: "other" };
      // The OpenAI Agents instrumentation marks the trace around its agents as one too, and as OK whatever they did.
      if (name === undefined && isOpenAiAgents(span)) return { kind: "other" };
      return { kind: "agent", name, ...promptAndReply(attributes) };
    case "CHAIN":
      return { kind: "chain", ...promptAndReply(attributes) };
    case "LLM":
      return modelCall(attributes);
    case "TOOL":
      return toolCall(span);
    case "RETRIEVER": {
      const documents = listAt(attributes, "retrieval.documents").map((item) => renamed(item, "document."));
      return retrievalOf(span.name, jsonAt(attributes, "input.value"), documents.length > 0 ? documents : undefined);
    }
    case "GUARDRAIL":
      return guardrailOf(span.name, attributes);
    default:
      return { kind: "other" };
  }
}

/** This instrumentation names an agent on the agent's own span alone. */
export function isOpenAiAgents({ scope = "" }: Span): boolean {
  return /openinference.*openai[-_]agents/.test(scope);
}

/** The metadata is sent as JSON text, and Phoenix gives it back as attributes of their own. */
function graphNodeOf(attributes: JsonObject): unknown {
  return attributes["metadata.langgraph_node"] ?? at(jsonAt(attributes, "metadata"), "langgraph_node");
}

function promptAndReply(attributes: JsonObject): { input?: string; reply?: string } {
  return { input: promptIn(jsonAt(attributes, "input.value")), reply: replyIn(jsonAt(attributes, "output.value")) };
}

function modelCall(attributes: JsonObject): Meaning {
  const parameters = asObject(jsonAt(attributes, "llm.invocation_parameters")) ?? {};
  const response = asObject(jsonAt(attributes, "output.value")) ?? {};
  const choice = Array.isArray(response.choices) ? asObject(response.choices[0]) : undefined;
  return {
    kind: "model",
    ...exchangeOf(
      messages(attributes, "llm.input_messages", "user"),
      messages(attributes, "llm.output_messages", "assistant"),
    ),
    model: nameAt(attributes, "llm.response.model_name", "llm.model_name", "llm.request.model_name"),
    finishReason: nameAt(attributes, "llm.finish_reason") ?? nameAt(choice ?? response, "finish_reason", "stop_reason"),
    responseId: nameAt(response, "id"),
    inputTokens: numberAt(attributes, "llm.token_count.prompt"),
    ...cacheTokens(
      attributes["llm.token_count.prompt_details.cache_read"],
      attributes["llm.token_count.prompt_details.cache_write"],
    ),
    outputTokens: numberAt(attributes, "llm.token_count.completion"),
    maxTokens: numberAt(parameters, "max_completion_tokens", "max_output_tokens", "max_tokens"),
    costUsd: numberAt(attributes, "llm.cost.total"),
    settings: samplingSettings(parameters, ""),
  };
}

function toolCall({ name, attributes }: Span): Meaning {
  const tool = nameAt(attributes, "tool.name");
  // The OpenAI Agents instrumentation records a handoff as a tool span of this name.
  const to = tool === undefined ? /^handoff to (.+)/.exec(name)?.[1] : undefined;
  if (to !== undefined) return { kind: "handoff", to };
  const result = toolOutput(jsonAt(attributes, "output.value"));
  return {
    kind: "tool",
    ...result,
    tool: tool ?? name,
    id: nameAt(attributes, "tool.id", "tool_call.id") ?? result.id,
    args: jsonAt(attributes, "input.value"),
  };
}

function messages(attributes: JsonObject, prefix: string, defaultRole: string): Message[] {
  return listAt(attributes, prefix).map((item) => {
    const fields = renamed(item, "message.");
    const parts = listAt(fields, "contents").map((part) => renamed(part, "message_content."));
    const calls = listAt(fields, "tool_calls").map((call) => ({
      id: call["tool_call.id"] ?? null,
      ...renamed(call, "tool_call.function."),
    }));
    const content = valueAt(fields, "content") ?? (parts.length > 0 ? parts : null);
    return readMessage({ ...fields, content, tool_calls: calls }, defaultRole);
  });
}

/** The fields whose keys have this prefix, without it. */
function renamed(item: JsonObject, prefix: string): JsonObject {
  const entries = Object.entries(item).filter(([key]) => key.startsWith(prefix));
  return Object.fromEntries(entries.map(([key, value]) => [key.slice(prefix.length), value]));
}
