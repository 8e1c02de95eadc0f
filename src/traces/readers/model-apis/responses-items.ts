import { type Json, type JsonObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { keyword } from "../chat-message.js";
import { contentOutput } from "../content-output.js";
import { asId, asObjects, asString, at, contentText } from "../fields.js";
import type { CallFields, OutputPiece, ResponseFields, ResultFields } from "../model-output.js";
import { cacheTokens } from "../model-output.js";

/** The provider runs these itself, so no output item follows. */
const HOSTED_CALLS = new Set([
  "web_search_call",
  "file_search_call",
  "code_interpreter_call",
  "image_generation_call",
  "mcp_call",
]);

/** The speaker of a message item, whose `type` may be left out. Undefined for any other item. */
export function roleOf(item: JsonObject): string | undefined {
  return (item.type ?? "message") === "message" ? keyword(item.role) : undefined;
}

export function messageText(item: JsonObject): string | undefined {
  return contentText(item.content) ?? contentText(asObjects(item.content).map((part) => part.refusal ?? null));
}

/** Reads an item that the model produced. Undefined for any other item, known or not. */
export function readModelItem(item: JsonObject): OutputPiece | undefined {
  if (roleOf(item) === "assistant") return { text: messageText(item) ?? "" };
  if (item.type === "reasoning") return { reasoning: contentText(item.content) ?? contentText(item.summary) };
  const type = asString(item.type);
  if (!type?.endsWith("_call")) return undefined;
  const call = readCall(item, type);
  return { call, result: HOSTED_CALLS.has(type) ? readHostedResult(item, call) : undefined };
}

/** Reads the output of a call. A `status` of "completed" is ignored, since it says nothing of the tool's success. */
export function readOutputItem(item: JsonObject): ResultFields | undefined {
  const type = asString(item.type);
  if (!type?.endsWith("_call_output") && type !== "tool_search_output") return undefined;
  const exitCodes = asObjects(item.output).flatMap((part) => readNumber(at(part, "outcome", "exit_code")) ?? []);
  return {
    call: asId(item.call_id),
    output: contentOutput(item.output === undefined ? item.tools : item.output),
    ok: item.status === "failed" ? false : undefined,
    exitCode: exitCodes.find((code) => code !== 0) ?? exitCodes[0],
  };
}

/** OpenAI's `input_tokens` already includes the cache. */
export function readUsage(usage: Json | undefined): ResponseFields {
  return {
    inputTokens: readNumber(at(usage, "input_tokens")),
    ...cacheTokens(
      at(usage, "cached_input_tokens") ?? at(usage, "input_tokens_details", "cached_tokens"),
      at(usage, "cache_write_input_tokens") ?? at(usage, "input_tokens_details", "cache_write_tokens"),
    ),
    outputTokens: readNumber(at(usage, "output_tokens")),
  };
}

function readCall(item: JsonObject, type: string): CallFields {
  const name = asString(item.name) ?? (/^(?:function|custom_tool)_call$/.test(type) ? "" : type.slice(0, -5));
  const server = asString(item.namespace)?.match(/^mcp__.*[^_]/)?.[0];
  const args = item.arguments ?? item.input ?? item.action ?? item.operation ?? item.queries ?? item.code;
  return {
    tool: server === undefined ? name : `${server}__${name}`,
    args: typeof args === "string" ? (parseEmbeddedJson(args) ?? args) : (args ?? undefined),
    call: asId(item.call_id) ?? asId(item.id),
  };
}

function readHostedResult(item: JsonObject, { call }: CallFields): ResultFields | undefined {
  if (item.error || item.status === "failed") return { call, output: item.error ?? undefined, ok: false };
  if ((item.status ?? "completed") !== "completed") return undefined;
  // An MCP tool may report a failure in its output alone, so the engine is left to judge that.
  const ok = item.type === "mcp_call" ? undefined : true;
  return { call, output: item.output ?? item.outputs ?? item.results ?? undefined, ok };
}
