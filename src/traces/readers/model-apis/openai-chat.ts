import { excerpt } from "../../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { parseTime } from "../../../core/events/time.js";
import { chatCalls, chatResponse, keyword } from "../chat-message.js";
import { asArray, asId, asObject, asString, at, contentText } from "../fields.js";
import type { TraceFormat } from "../format.js";
import type { ApiResponse, Entry } from "./api-conversation.js";
import { type ApiDialect, ApiLogReader, type ApiRequest, requestIn, responseIn } from "./api-log.js";

const ROLES = ["system", "developer", "user", "assistant", "tool", "function"];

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
  if (message) return { time: parseTime(body.created), entries: [turnOf(message, body)], fields: {} };
  // A message or a saved conversation may have an `error` of its own.
  const error = "role" in body || "messages" in body ? undefined : asString(at(body.error, "message"));
  return error === undefined ? undefined : { entries: [], fields: {}, error };
}

function readMessage(message: JsonObject): Entry[] {
  const role = keyword(message.role);
  if (role === "assistant") return [turnOf(message)];
  const text = contentText(message.content);
  if (role === "system" || role === "developer") return [{ kind: "instructions", text }];
  if (role === "user") return [{ kind: "prompt", text }];
  if (role === "tool" || role === "function") {
    const result = { call: asId(message.tool_call_id), output: text ?? message.content };
    return [{ kind: "result", result, tool: asString(message.name) }];
  }
  const which = role === undefined ? 'without a "role"' : `with the unknown role "${excerpt(role, 40)}"`;
  return [{ kind: "unread", warning: `a message ${which} was passed over` }];
}

function turnOf(message: JsonObject, completion?: JsonObject): Entry {
  const turn = chatResponse(message, completion);
  turn.calls = chatCalls(message);
  // Null content is normal beside calls or audio. Alone, it is an answer with nothing in it.
  if (message.content === null && turn.calls.length === 0 && !message.audio) turn.text ??= "";
  return { kind: "turn", turn };
}
