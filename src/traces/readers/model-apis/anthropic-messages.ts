import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { keyword } from "../chat-message.js";
import { asObject, asObjects, asString, at, contentText } from "../fields.js";
import type { TraceFormat } from "../format.js";
import {
  awaitsMore,
  besideBlocks,
  blocksOf,
  isToolResult,
  isToolUse,
  readBlock,
  readResponseFields,
  readToolResult,
} from "./anthropic-blocks.js";
import { type ApiResponse, type Entry, unreadIn } from "./api-conversation.js";
import { type ApiDialect, ApiLogReader, type ApiRequest, requestIn, responseIn } from "./api-log.js";

const dialect: ApiDialect = { readRequest, readResponse, readItem: readMessage };

export const anthropicMessages: TraceFormat = {
  id: "anthropic-messages",
  title: "Anthropic Messages",
  recognises,
  start: () => ({ open: (file, sink) => new ApiLogReader(dialect, file, sink) }),
};

/** Text-only messages look the same in every chat format, so they are left to the plain chat reader. */
function recognises(value: Json): boolean {
  const response = responseIn(value, dialect);
  if (response && response.error === undefined) return true;
  const request = requestIn(value, dialect);
  const messages = asObjects(request?.items ?? [value]).filter((message) => typeof message.role === "string");
  if (messages.some((message) => message.role === "tool" || message.tool_calls)) return false;
  return (messages.length > 0 && request?.instructions !== undefined) || messages.some(hasOwnBlock);
}

function hasOwnBlock(message: JsonObject): boolean {
  return asObjects(message.content).some(
    (block) => isToolUse(block) || isToolResult(block) || (block.type === "thinking" && "signature" in block),
  );
}

function readRequest(body: JsonObject): ApiRequest | undefined {
  if (!Array.isArray(body.messages)) return undefined;
  const instructions = contentText(body.system);
  return { key: "messages", items: body.messages, instructions, maxTokens: readNumber(body.max_tokens) };
}

function readResponse(body: JsonObject): ApiResponse | undefined {
  if (body.type === "error" && asObject(body.error)) {
    return { entries: [], fields: {}, error: asString(at(body.error, "message")) ?? JSON.stringify(body.error) };
  }
  if (body.role !== "assistant" || body.stop_reason === undefined || !Array.isArray(body.content)) return undefined;
  const fields = readResponseFields(body);
  return { entries: readMessage(body), fields, isUnfinished: awaitsMore(fields.finishReason) };
}

function readMessage(message: JsonObject): Entry[] {
  const role = keyword(message.role);
  const blocks = blocksOf(message.content);
  if (role === "system") return [{ kind: "instructions", text: contentText(message.content) }];
  if (role !== "assistant" && role !== "user") return unreadIn(message);
  const unread = unreadIn(besideBlocks(message));
  if (role === "assistant") {
    const pieces: Entry[] = blocks.length === 0 ? [{ kind: "model", piece: { text: "" } }] : blocks.map(modelEntry);
    return [...pieces, ...unread];
  }
  const results = blocks
    .filter(isToolResult)
    .map((block): Entry => ({ kind: "result", result: readToolResult(block) }));
  // Text beside results is nearly always the program's own reminder, not a person's prompt.
  if (results.length + unread.length > 0) return [...results, ...unread];
  const text = contentText(message.content);
  return [text?.trim() || blocks.some(({ type }) => type !== "text") ? { kind: "prompt", text } : { kind: "blank" }];
}

function modelEntry(block: JsonObject): Entry {
  return block.type === "compaction" ? { kind: "compaction" } : { kind: "model", piece: readBlock(block) };
}
