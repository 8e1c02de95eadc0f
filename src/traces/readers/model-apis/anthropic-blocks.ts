import type { Json, JsonObject } from "../../../core/events/json.js";
import { readBoolean, readNumber } from "../../../core/events/spelling.js";
import { contentOutput } from "../content-output.js";
import { asId, asObject, asObjects, asString, at } from "../fields.js";
import { cacheTokens, type OutputPiece, type ResponseFields, type ResultFields, sumOfTokens } from "../model-output.js";

/** A message's content as blocks, also where it is written as a plain string. */
export function blocksOf(content: Json | undefined): JsonObject[] {
  const blocks = Array.isArray(content) ? content : [content ?? null];
  return asObjects(blocks.map((block) => (typeof block === "string" ? { type: "text", text: block } : block)));
}

/** Also matches `server_tool_use` and `mcp_tool_use`, which the provider runs itself. */
export function isToolUse(block: JsonObject): boolean {
  return asString(block.type)?.endsWith("tool_use") === true;
}

/** Also matches the results of the provider's own tools, such as `web_search_tool_result`. */
export function isToolResult(block: JsonObject): boolean {
  return asString(block.type)?.endsWith("tool_result") === true;
}

/** What a message holds that may be a call or a result, and that is no block of this API. */
export function besideBlocks(message: JsonObject): Json {
  const blocks = blocksOf(message.content);
  const isKnown = (block: JsonObject): boolean => isToolResult(block) || (isToolUse(block) && message.role !== "user");
  // The other fields of a message with calls or results often repeat them.
  return blocks.some(isKnown) ? blocks.filter((block) => !isKnown(block)) : message;
}

/** Reads a block of an assistant's message. A block of an unknown type is ignored. */
export function readBlock(block: JsonObject): OutputPiece {
  if (block.type === "text") return { text: asString(block.text) };
  if (block.type === "thinking") return { reasoning: asString(block.thinking) };
  if (isToolUse(block)) return { call: { tool: asString(block.name) ?? "", args: block.input, call: asId(block.id) } };
  return isToolResult(block) ? { result: readToolResult(block) } : {};
}

export function readToolResult(block: JsonObject): ResultFields {
  // The provider's own tools report a failure as content of a type such as `web_search_tool_result_error`.
  const isError = asString(at(block.content, "type"))?.endsWith("_error") || readBoolean(block.is_error);
  return {
    call: asId(block.tool_use_id),
    output: contentOutput(block.content ?? ""),
    ok: isError === undefined ? undefined : !isError,
    exitCode: readNumber(at(block.content, "return_code")),
  };
}

/** The model, stop reason and usage of a response. Anthropic's `input_tokens` leaves out the cache; ours does not. */
export function readResponseFields(message: JsonObject): ResponseFields {
  const usage = asObject(message.usage);
  return {
    model: asString(message.model),
    finishReason: asString(message.stop_reason),
    inputTokens: sumOfTokens(usage?.input_tokens, usage?.cache_read_input_tokens, usage?.cache_creation_input_tokens),
    ...cacheTokens(
      usage?.cache_read_input_tokens,
      usage?.cache_creation_input_tokens,
      asObject(usage?.cache_creation)?.ephemeral_1h_input_tokens,
    ),
    outputTokens: readNumber(usage?.output_tokens),
  };
}

/** Whether a response that stopped for this reason leaves the turn unfinished. */
export function awaitsMore(stopReason: string | undefined): boolean {
  return stopReason === "tool_use" || stopReason === "pause_turn";
}
