import type { JsonObject } from "../../../../core/events/json.js";
import { asString } from "../../fields.js";
import { cacheTokens } from "../../model-output.js";
import type { Meaning, Usage } from "../activity.js";
import { jsonAt, nameAt, numberAt, valueAt } from "../attributes.js";
import { exchangeOf, readMessage, readMessages } from "../messages.js";
import { promptIn } from "../payloads.js";
import type { Span } from "../span.js";
import { samplingSettings } from "./gen-ai.js";

const GENERATION = /^ai\.(?:generate|stream)(?:Text|Object)(\.do(?:Generate|Stream))?$/;

/** The AI SDK's own spans: up to version 6, or with `LegacyOpenTelemetry`. Version 7 follows GenAI. */
export function aiSdk({ attributes }: Span): Meaning | undefined {
  const operation = nameAt(attributes, "ai.operationId");
  if (operation === undefined) return undefined;
  if (operation === "ai.toolCall") {
    return {
      kind: "tool",
      tool: nameAt(attributes, "ai.toolCall.name") ?? operation,
      id: nameAt(attributes, "ai.toolCall.id"),
      args: jsonAt(attributes, "ai.toolCall.args", "ai.toolCall.input"),
      output: jsonAt(attributes, "ai.toolCall.result", "ai.toolCall.output"),
    };
  }
  const generation = GENERATION.exec(operation);
  if (!generation) return { kind: "other" };
  const text = asString(valueAt(attributes, "ai.response.text", "ai.response.object"));
  if (generation[1] === undefined) {
    return { kind: "agent", input: promptIn(jsonAt(attributes, "ai.prompt")), reply: text, ...usage(attributes) };
  }
  const response = readMessage({ tool_calls: attributes["ai.response.toolCalls"] ?? [] }, "assistant");
  return {
    kind: "model",
    ...exchangeOf(readMessages(jsonAt(attributes, "ai.prompt.messages"), "user"), [response]),
    ...usage(attributes),
    text,
    reasoning: asString(valueAt(attributes, "ai.response.reasoning")),
    finishReason: nameAt(attributes, "ai.response.finishReason"),
    responseId: nameAt(attributes, "ai.response.id"),
    maxTokens: numberAt(
      attributes,
      "gen_ai.request.max_tokens",
      "ai.settings.maxOutputTokens",
      "ai.settings.maxTokens",
    ),
    settings: samplingSettings(attributes, "ai.settings."),
  };
}

function usage(attributes: JsonObject): Usage {
  return {
    model: nameAt(attributes, "ai.response.model", "ai.model.id"),
    inputTokens: numberAt(attributes, "ai.usage.inputTokens", "ai.usage.promptTokens", "gen_ai.usage.input_tokens"),
    ...cacheTokens(
      numberAt(attributes, "ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
      attributes["ai.usage.inputTokenDetails.cacheWriteTokens"],
    ),
    outputTokens: numberAt(
      attributes,
      "ai.usage.outputTokens",
      "ai.usage.completionTokens",
      "gen_ai.usage.output_tokens",
    ),
  };
}
