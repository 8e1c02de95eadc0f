import type { Json, JsonObject } from "../events/json.js";
import { readNumber } from "../events/spelling.js";
import type { Call, ModelTurn } from "./conversation.js";
import { asArray, asId, asObject, asObjects, asString, at, contentText } from "./fields.js";

// The parts of an OpenAI chat message, which other formats embed.

/** A word from a fixed list, such as a role, in whatever case and width it was typed. */
export function keyword(value: Json | undefined): string | undefined {
  const word = asString(value);
  if (word === undefined || /^[a-z_]*$/.test(word)) return word;
  return word.normalize("NFKC").trim().toLowerCase().replace(/\.$/, "");
}

/** The arguments stay the string they are: a model may write invalid JSON, and that is worth seeing. */
export function chatCalls(message: JsonObject): Call[] {
  const calls = asObjects(message.tool_calls);
  const legacy = asObject(message.function_call);
  return (calls.length === 0 && legacy ? [legacy] : calls).map((call) => {
    const body = asObject(call.function) ?? asObject(call.custom) ?? call;
    return { id: asId(call.id), tool: asId(body.name) ?? "unknown", args: body.arguments ?? body.input ?? body.args };
  });
}

/** What a message and the `chat.completion` that brought it say of the model's response. */
export function chatResponse(message: JsonObject, completion: Json | undefined): ModelTurn {
  const choice = asArray(at(completion, "choices"))[0];
  const usage = at(completion, "usage") ?? message.usage;
  const original = asObject(at(choice, "message")) ?? message;
  const text = contentText(message.content);
  return {
    text: text || refusalOf(message) || text,
    reasoning: asString(original.reasoning_content) ?? asString(original.reasoning),
    model: asString(at(completion, "model") ?? message.model),
    finishReason: keyword(at(choice, "finish_reason") ?? message.finish_reason),
    inputTokens: readNumber(at(usage, "prompt_tokens") ?? at(usage, "input_tokens")),
    outputTokens: readNumber(at(usage, "completion_tokens") ?? at(usage, "output_tokens")),
    costUsd: readNumber(at(usage, "cost")),
  };
}

function refusalOf(message: JsonObject): string | undefined {
  return [message, ...asObjects(message.content)].map((part) => asString(part.refusal)).find(Boolean);
}
