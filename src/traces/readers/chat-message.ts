import type { Json, JsonObject } from "../../core/events/json.js";
import { readNumber } from "../../core/events/spelling.js";
import type { Call, ModelTurn } from "./conversation.js";
import { asArray, asId, asObject, asObjects, asString, contentText, oneOrMany, unquoted } from "./fields.js";
import { cacheTokens, sumOfTokens } from "./model-output.js";

// The parts of an OpenAI chat message, which other formats embed.

/** Normalises a word from a fixed list, such as a role, whatever its case and character width. */
export function keyword(value: Json | undefined): string | undefined {
  return asString(value)?.normalize("NFKC").trim().toLowerCase().replace(/\.$/, "");
}

const CALL_BLOCK = /^tool[_-]?(?:use|call)$/i;
const RESULT_BLOCK = /^tool[_-]?result$/i;

/** The arguments are left as a string, because a model may write invalid JSON and that is worth seeing. */
export function chatCalls(message: JsonObject): Call[] {
  return callObjects(message).flatMap((call) => readCall(call) ?? []);
}

/** What a message holds that may be a call or a result, and that `chatCalls` does not read. */
export function besideCalls(message: JsonObject): Json {
  const calls = callObjects(message);
  if (calls.length === 0) return message;
  const unnamed = calls.filter((call) => readCall(call) === undefined);
  // The other fields of a message with calls often repeat them.
  return unnamed.length > 0 ? message : oneOrMany(message.content).filter((block) => !isOfType(block, CALL_BLOCK));
}

/** The results that a message holds as blocks of its content. */
export function resultBlocks(message: JsonObject): JsonObject[] {
  return oneOrMany(message.content).filter((block) => isOfType(block, RESULT_BLOCK));
}

/** The results that a log keeps within their calls, each as a tool's message. */
export function resultsWithinCalls(message: JsonObject): JsonObject[] {
  return callObjects(message)
    .filter((call) => (call.result ?? call.output ?? call.error ?? null) !== null)
    .map((call) => ({ ...call, tool_call_id: answeredCall(call) ?? call.id ?? null }));
}

/** The id of the call that a result answers, under any of its usual names. */
export function answeredCall(result: JsonObject): string | undefined {
  return asId(result.tool_call_id ?? result.toolCallId ?? result.tool_use_id ?? result.tool_id);
}

function callObjects(message: JsonObject): JsonObject[] {
  const listed = oneOrMany(unquoted(message.tool_calls ?? message.toolCalls));
  if (listed.length > 0) return listed;
  const blocks = oneOrMany(message.content).filter((block) => isOfType(block, CALL_BLOCK));
  return blocks.length > 0 ? blocks : oneOrMany(unquoted(message.function_call));
}

function readCall(call: JsonObject): Call | undefined {
  const body = asObject(unquoted(call.function)) ?? asObject(call.custom) ?? call;
  const name = [body.name, body.function, body.tool_name, body.toolName, body.tool].find((each) => each !== undefined);
  if (name === undefined) return undefined;
  const args = argumentsIn(body) ?? argumentsIn(call);
  // A model may leave the name of a call empty, and that call was still made.
  return { id: answeredCall(call) ?? asId(call.id), tool: asId(name) ?? "unknown", args };
}

function argumentsIn(call: JsonObject): Json | undefined {
  return call.arguments ?? call.input ?? call.args ?? call.parameters ?? call.params ?? call.tool_input;
}

function isOfType(block: JsonObject, type: RegExp): boolean {
  return type.test(asString(block.type) ?? "");
}

/** The model's response, from a message and the `chat.completion` that it came in. */
export function chatResponse(message: JsonObject, completion: Json | undefined): ModelTurn {
  const whole = asObject(completion);
  const choice = asObject(asArray(whole?.choices)[0]);
  const usage = asObject(whole?.usage ?? message.usage);
  const details = asObject(usage?.prompt_tokens_details ?? usage?.input_tokens_details);
  const original = asObject(choice?.message) ?? message;
  const text = contentText(message.content);
  return {
    text: text || refusalOf(message) || text,
    reasoning: asString(original.reasoning_content) ?? asString(original.reasoning),
    model: asString(whole?.model ?? message.model),
    finishReason: keyword(choice?.finish_reason ?? message.finish_reason),
    inputTokens:
      readNumber(usage?.prompt_tokens) ??
      // Anthropic's `input_tokens` leave out the cache.
      sumOfTokens(usage?.input_tokens, usage?.cache_read_input_tokens, usage?.cache_creation_input_tokens),
    ...cacheTokens(
      details?.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? usage?.cache_read_input_tokens,
      details?.cache_write_tokens ?? usage?.cache_creation_input_tokens,
    ),
    outputTokens: readNumber(usage?.completion_tokens ?? usage?.output_tokens),
    costUsd: readNumber(usage?.cost),
  };
}

function refusalOf(message: JsonObject): string | undefined {
  return [message, ...asObjects(message.content)].map((part) => asString(part.refusal)).find(Boolean);
}
