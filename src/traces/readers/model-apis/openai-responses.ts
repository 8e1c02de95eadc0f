import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { parseTime } from "../../../core/events/time.js";
import { asId, asObjects, asString, at, contentText } from "../fields.js";
import type { TraceFormat } from "../format.js";
import { type ApiResponse, type Entry, unreadIn } from "./api-conversation.js";
import { type ApiDialect, ApiLogReader, type ApiRequest, requestIn, responseIn } from "./api-log.js";
import { messageText, readModelItem, readOutputItem, readUsage, roleOf } from "./responses-items.js";

const dialect: ApiDialect = { readRequest, readResponse, readItem };

export const openaiResponses: TraceFormat = {
  id: "openai-responses",
  title: "OpenAI Responses",
  recognises,
  start: () => ({ open: (file, sink) => new ApiLogReader(dialect, file, sink) }),
};

/** Much other JSON has an `input` field, so a request is recognised only by its items. */
function recognises(value: Json): boolean {
  if (responseIn(value, dialect)) return true;
  const request = requestIn(value, dialect);
  const items = asObjects(request?.items ?? [value]);
  if (items.some((item) => item.role === "tool" || item.tool_calls)) return false;
  const hasReply = request?.key.endsWith("input") === true && items.some((item) => roleOf(item) === "assistant");
  return hasReply || items.some(isOwnItem);
}

function isOwnItem(item: JsonObject): boolean {
  if (item.call_id !== undefined)
    return /^(?:function|custom_tool|\w*shell|computer|apply_patch)_call/.test(`${asString(item.type)}`);
  const isText = (part: JsonObject): boolean => part.type === "input_text" || part.type === "output_text";
  return roleOf(item) !== undefined && asObjects(item.content).some(isText);
}

function readRequest(body: JsonObject): ApiRequest | undefined {
  // A call to a custom tool has an `input` too.
  if (body.call_id !== undefined || (typeof body.input !== "string" && !Array.isArray(body.input))) return undefined;
  return {
    key: "input",
    items: Array.isArray(body.input) ? body.input : [{ role: "user", content: body.input }],
    instructions: contentText(body.instructions),
    maxTokens: readNumber(body.max_output_tokens),
    previousId: asId(body.previous_response_id),
  };
}

function readResponse(body: JsonObject): ApiResponse | undefined {
  if (!Array.isArray(body.output)) return undefined;
  const items = asObjects(body.output);
  if (body.object !== "response" && !items.some(isOwnItem)) return undefined;
  const status = asString(body.status) ?? "completed";
  return {
    id: asId(body.id),
    previousId: asId(body.previous_response_id),
    time: parseTime(body.created_at),
    entries: items.flatMap(readItem).map(asModelOutput),
    fields: {
      model: asString(body.model),
      finishReason: asString(at(body.incomplete_details, "reason")) ?? asString(body.status),
      maxTokens: readNumber(body.max_output_tokens),
      ...readUsage(body.usage),
    },
    isUnfinished: status !== "completed" && status !== "incomplete",
    error: status === "failed" ? (asString(at(body.error, "message")) ?? "the response failed") : undefined,
  };
}

/** A result inside a response comes from a tool that the provider ran. */
function asModelOutput(entry: Entry): Entry {
  return entry.kind === "result" ? { kind: "model", piece: { result: entry.result } } : entry;
}

function readItem(item: JsonObject): Entry[] {
  const role = roleOf(item);
  const unread = role === undefined ? [] : unreadIn(item);
  if (role === "user") return unread.length > 0 ? unread : [{ kind: "prompt", text: messageText(item) }];
  if (role === "system" || role === "developer") return [{ kind: "instructions", text: messageText(item) }];
  if (item.type === "compaction") return [{ kind: "compaction" }];
  const piece = readModelItem(item);
  if (piece) return [{ kind: "model", piece, isInterim: item.phase === "commentary" }, ...unread];
  const result = readOutputItem(item);
  return result ? [{ kind: "result", result }] : unreadIn(item);
}
