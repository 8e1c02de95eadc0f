import { excerpt } from "../../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../../core/events/json.js";
import { readBoolean, readNumber } from "../../../core/events/spelling.js";
import { parseTime } from "../../../core/events/time.js";
import {
  answeredCall,
  besideCalls,
  chatCalls,
  chatResponse,
  keyword,
  resultBlocks,
  resultsWithinCalls,
} from "../chat-message.js";
import { asArray, asObject, asString, at, contentText, oneOrMany } from "../fields.js";
import type { TraceFormat } from "../format.js";
import { isWrittenResult } from "../unread-tools.js";
import { type ApiResponse, type Entry, unreadIn } from "./api-conversation.js";
import { type ApiDialect, ApiLogReader, type ApiRequest, requestIn, responseIn } from "./api-log.js";

const ROLES = ["system", "developer", "user", "assistant", "tool", "function"];
/** Llama's results have the role `ipython`, and GLM's `observation`. */
const RESULT_ROLES = new Set<string | undefined>(["tool", "function", "ipython", "observation"]);

const dialect: ApiDialect = { readRequest, readResponse, readItem: readMessage, savesConversations: true };

/** OpenAI Chat Completions messages, as most frameworks and providers write them. */
export const openaiChat: TraceFormat = {
  id: "openai-chat",
  title: "OpenAI chat messages",
  recognises,
  start: () => ({ open: (file, sink) => new ApiLogReader(dialect, file, sink) }),
};

function recognises(value: Json): boolean {
  const response = responseIn(value, dialect);
  if (response && response.error === undefined) return true;
  return isMessage(value) || requestIn(value, dialect)?.items.some(isMessage) === true;
}

function isMessage(value: Json): boolean {
  const message = asObject(value);
  if (message === undefined || !ROLES.includes(keyword(message.role) ?? "")) return false;
  return "content" in message || "tool_calls" in message || "function_call" in message;
}

function readRequest(body: JsonObject): ApiRequest | undefined {
  if (!Array.isArray(body.messages)) return undefined;
  return {
    key: "messages",
    items: body.messages,
    maxTokens: readNumber(body.max_completion_tokens ?? body.max_tokens),
  };
}

function readResponse(body: JsonObject): ApiResponse | undefined {
  const message = asObject(at(asArray(body.choices)[0], "message"));
  if (message)
    return {
      time: parseTime(body.created),
      entries: [turnOf(message, body), ...unreadIn(besideCalls(message))],
      fields: {},
    };
  // A message or a saved conversation may have an `error` of its own.
  const error = "role" in body || "messages" in body ? undefined : asString(at(body.error, "message"));
  return error === undefined ? undefined : { entries: [], fields: {}, error };
}

function readMessage(message: JsonObject): Entry[] {
  const role = keyword(message.role);
  if (role === "assistant")
    return [turnOf(message), ...resultsWithinCalls(message).map(resultOf), ...unreadIn(besideCalls(message))];
  const text = contentText(message.content);
  if (role === "system" || role === "developer") return [{ kind: "instructions", text }];
  const blocks = resultBlocks(message);
  if (blocks.length > 0) return blocks.map(resultOf);
  if (RESULT_ROLES.has(role)) return [resultOf(message)];
  // In a simulated conversation, the user may have tools of their own. Their calls are not the agent's.
  const unread = unreadIn(role === "user" ? { ...message, tool_calls: null } : message);
  if (unread.length > 0) return unread;
  if (role === "user" && text && isWrittenResult(text))
    return [{ kind: "unread", value: { ...message, role: "tool" } }];
  const hasMedia = oneOrMany(message.content).some((block) => block.type !== "text");
  if (role === "user" && (text?.trim() || hasMedia || message.tool_calls)) return [{ kind: "prompt", text }];
  if (role === "user") return [{ kind: "blank" }];
  const which = role === undefined ? 'without a "role"' : `with the unknown role "${excerpt(role, 40)}"`;
  return [{ kind: "unknown", warning: `a message ${which} was passed over` }];
}

/** Reads a tool's message, or a block that holds a result. */
function resultOf(source: JsonObject): Entry {
  const content = source.content ?? source.output ?? source.result ?? source.response;
  const error = asString(source.error) || asString(at(source.error, "message"));
  const isFlagged = readBoolean(source.is_error ?? source.isError) || keyword(source.status) === "error";
  const hasFailed = error || isFlagged || at(content, "type") === "error-text";
  const shown = source.output === undefined ? content : (at(content, "value") ?? content);
  const text = asObject(shown) && at(shown, "type") !== "text" ? undefined : contentText(shown);
  const result = {
    call: answeredCall(source),
    output: text || error || (text ?? shown),
    ok: hasFailed ? false : undefined,
  };
  return { kind: "result", result, tool: asString(source.name ?? source.toolName) };
}

function turnOf(message: JsonObject, completion?: JsonObject): Entry {
  const turn = chatResponse(message, completion);
  turn.calls = chatCalls(message);
  // Null content is normal beside calls or audio. Alone, it is an answer with nothing in it.
  if (message.content === null && turn.calls.length === 0 && !message.audio) turn.text ??= "";
  return { kind: "turn", turn };
}
