import { isObject, type Json, type JsonObject } from "../../../core/events/json.js";
import { asArray, asId, asObject, asObjects, asString, at } from "../fields.js";
import { type Exchange, mayBeSameCall, type RequestedCall, type ReturnedResult } from "./activity.js";
import { fromJsonText, jsonAt, nameAt, unlessHidden, valueAt } from "./attributes.js";
import { defined } from "./defined.js";

/** A chat message, from any of the shapes that spans hold: GenAI parts, OpenAI, Anthropic, Gemini, AI SDK, LangChain. */
export interface Message {
  role?: string;
  text?: string;
  /** The text after the last tool call. */
  closingText?: string;
  reasoning?: string;
  calls: RequestedCall[];
  results: ReturnedResult[];
  finishReason?: string;
  /** It was recorded, and holds no part of any kind. */
  isEmpty?: boolean;
}

const ROLES = new Map([
  ["human", "user"],
  ["ai", "assistant"],
  ["model", "assistant"],
  ["developer", "system"],
]);
const TEXT_PART = /^(?:(?:input_|output_)?text)?$/;
const CALL_PART = /^(?:tool[-_](?:call|use)|function_call)$/;
const RESULT_PART = /^(?:tool[-_]result|tool_call_response|function_call_output)$/;

/** A list of messages or a single one. A bare text is a message with the default role. */
export function readMessages(value: Json | undefined, defaultRole: string): Message[] {
  // JSON that is still text here was cut by an attribute length limit.
  if (typeof value === "string" && /^\s*(?:\[\s*\{|\{\s*")/.test(value)) return [];
  if (typeof value === "string") return [readMessage({ content: value }, defaultRole)];
  return asObjects(isObject(value) ? [value] : value).map((message) => readMessage(message, defaultRole));
}

export function readMessage(written: JsonObject, defaultRole: string): Message {
  const fields = asObject(written.kwargs) ?? asObject(written.data) ?? written;
  const role = nameAt(fields, "role", "type")?.toLowerCase() ?? defaultRole;
  const message: Message = { role: ROLES.get(role) ?? role, calls: [], results: [] };
  const content = valueAt(fields, "parts", "content");
  for (const part of partsOf(content)) readPart(part, message);
  for (const call of asObjects(jsonAt(fields, "tool_calls"))) addCall(call, message);
  if (message.role === "tool" && message.results.length === 0) {
    const output = fromJsonText(message.text ?? content);
    message.results.push(defined({ id: nameAt(fields, "tool_call_id", "id"), tool: nameAt(fields, "name"), output }));
  }
  message.finishReason = nameAt(fields, "finish_reason");
  message.isEmpty = Array.isArray(content) && content.length === 0;
  return message;
}

/** What is new in a model call with these messages. */
export function exchangeOf(sent: Message[], received: Message[]): Exchange {
  const spokeAt = sent.findLastIndex(isAssistant);
  const unanswered = [...(sent[spokeAt]?.calls ?? [])];
  const results = sent
    .slice(spokeAt + 1)
    .flatMap((message) => message.results)
    .map((result) => {
      const position = unanswered.findIndex((call) => mayBeSameCall(result, call));
      return position === -1 ? result : { ...result, asked: unanswered.splice(position, 1)[0] };
    });
  const calls = received.flatMap((message) => message.calls);
  const input = promptOf(sent);
  // Some instrumentations write messages without parts when content capture is off. A captured prompt shows that it is on.
  const isBlank = input !== undefined && calls.length === 0 && received.some((message) => message.isEmpty);
  return {
    system: joined(sent.filter((message) => message.role === "system").map((message) => message.text)),
    input,
    hasHistory: spokeAt !== -1 || undefined,
    results: results.length > 0 ? results : undefined,
    text: joined(received.map((message) => message.text)) ?? (isBlank ? "" : undefined),
    reasoning: joined(received.map((message) => message.reasoning)),
    calls: calls.length > 0 ? calls : undefined,
    finishReason: received.at(-1)?.finishReason,
  };
}

export function promptOf(messages: Message[]): string | undefined {
  return messages.findLast((message) => message.role === "user" && message.text !== undefined)?.text;
}

/** An agent's span may list all its steps, so the reply is only what the last message says after its last call. */
export function replyOf(messages: Message[]): string | undefined {
  const last = messages.at(-1);
  return last && isAssistant(last) ? last.closingText : undefined;
}

function isAssistant(message: Message): boolean {
  return message.role === "assistant";
}

function partsOf(content: Json | undefined): Json[] {
  if (typeof content !== "string") return isObject(content) ? [content] : asArray(content);
  // Flat attributes hold a list of parts as JSON text, but a model may also answer in JSON.
  const parts = content.startsWith("[") ? asArray(fromJsonText(content)) : [];
  const isPart = (part: Json): boolean => {
    const type = asString(at(part, "type"));
    return type !== undefined && [TEXT_PART, CALL_PART, RESULT_PART].some((pattern) => pattern.test(type));
  };
  return parts.some(isPart) ? parts : [content];
}

function readPart(written: Json, message: Message): void {
  const part = isObject(written) ? written : { text: written };
  const type = asString(part.type) ?? "";
  const call = CALL_PART.test(type) ? part : asObject(part.function_call ?? part.functionCall);
  const result = RESULT_PART.test(type) ? part : asObject(part.function_response ?? part.functionResponse);
  const text = asString(valueAt(part, "text", "content", "thinking"));
  if (call) {
    addCall(call, message);
  } else if (result) {
    message.results.push(readResult(result));
  } else if (type === "reasoning" || type === "thinking" || part.thought === true) {
    message.reasoning = joined([message.reasoning, text]);
  } else if (TEXT_PART.test(type)) {
    message.text = joined([message.text, text]);
    message.closingText = joined([message.closingText, text]);
  }
}

function addCall(call: JsonObject, message: Message): void {
  const fields = asObject(call.function) ?? call;
  const tool = nameAt(fields, "name", "toolName");
  if (tool === undefined) return;
  const args = jsonAt(fields, "arguments", "args", "input");
  message.calls.push(defined({ tool, id: nameAt(call, "toolCallId", "call_id", "id"), args }));
  message.closingText = undefined;
}

function readResult(part: JsonObject): ReturnedResult {
  const output = jsonAt(part, "response", "result", "output", "content");
  // The AI SDK wraps an output as `{ type: "json" | "error-text" | ..., value }`.
  const wrapping =
    part.type === "tool-result" && at(output, "value") !== undefined ? asId(at(output, "type")) : undefined;
  const failed = wrapping?.startsWith("error") || part.is_error === true || part.isError === true;
  return defined({
    id: nameAt(part, "toolCallId", "tool_use_id", "call_id", "id"),
    tool: nameAt(part, "toolName", "name"),
    output: wrapping ? unlessHidden(at(output, "value")) : output,
    ok: failed ? false : undefined,
  });
}

function joined(texts: (string | undefined)[]): string | undefined {
  const known = texts.filter((text) => text !== undefined);
  return known.length === 0 ? undefined : known.join("\n");
}
