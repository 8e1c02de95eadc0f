import type { Json, JsonObject } from "../../core/events/json.js";
import { readNumber } from "../../core/events/spelling.js";
import type { Call, ModelTurn } from "./conversation.js";
import { asArray, asId, asObject, asObjects, asString, contentText } from "./fields.js";

// The parts of an OpenAI chat message, which other formats embed.

/** Normalises a word from a fixed list, such as a role, whatever its case and character width. */
export function keyword(value: Json | undefined): string | undefined {
  return asString(value)?.normalize("NFKC").trim().toLowerCase().replace(/\.$/, "");
}

/** The arguments are left as a string, because a model may write invalid JSON and that is worth seeing. */
export function chatCalls(message: JsonObject): Call[] {
  const calls = asObjects(message.tool_calls);
  const legacy = asObject(message.function_call);
  return (calls.length === 0 && legacy ? [legacy] : calls).map((call) => {
    const body = asObject(call.function) ?? asObject(call.custom) ?? call;
    return { id: asId(call.id), tool: asId(body.name) ?? "unknown", args: body.arguments ?? body.input ?? body.args };
  });
}

/** The model's response, from a message and the `chat.completion` that it came in. */
export function chatResponse(message: JsonObject, completion: Json | undefined): ModelTurn {
  const whole = asObject(completion);
  const choice = asObject(asArray(whole?.choices)[0]);
  const usage = asObject(whole?.usage ?? message.usage);
  const original = asObject(choice?.message) ?? message;
  const text = contentText(message.content);
  return {
    text: text || refusalOf(message) || text,
    reasoning: asString(original.reasoning_content) ?? asString(original.reasoning),
    model: asString(whole?.model ?? message.model),
    finishReason: keyword(choice?.finish_reason ?? message.finish_reason),
    inputTokens: readNumber(usage?.prompt_tokens ?? usage?.input_tokens),
    outputTokens: readNumber(usage?.completion_tokens ?? usage?.output_tokens),
    costUsd: readNumber(usage?.cost),
  };
}

function refusalOf(message: JsonObject): string | undefined {
  return [message, ...asObjects(message.content)].map((part) => asString(part.refusal)).find(Boolean);
}
