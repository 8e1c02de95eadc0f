import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import { isObject } from "../../../core/events/json.js";
import { langChainCacheTokens } from "../../../traces/readers/model-output.js";
import type { FieldsOf, ToolCall } from "../../monitor/run.js";
import { contentText } from "../content-text.js";

/** What a person last said in a graph's input, whose messages may be in any of LangChain's forms. */
export function promptIn(input: unknown): string | undefined {
  const messages: unknown[] = isObject(input) ? [input.messages ?? input.input].flat() : [input];
  for (const message of messages.toReversed()) {
    if (typeof message === "string") return message;
    const [role, content] = isObject(message) ? [message.role ?? message.type, message.content] : [message].flat();
    if (role === "user" || role === "human") return contentText(content);
  }
  return undefined;
}

/** The reply that a graph's state ends with. The last model that was asked may only have graded it. */
export function replyIn(output: unknown): string | undefined {
  const last: unknown = isObject(output) ? [output.messages].flat().at(-1) : undefined;
  const { type, tool_calls: calls, content } = (last ?? {}) as Partial<AIMessage>;
  return type === "ai" && !calls?.length ? contentText(content) : undefined;
}

export function instructionsIn(messages: BaseMessage[]): string {
  return messages.flatMap(({ type, content }) => (type === "system" ? (contentText(content) ?? []) : [])).join("\n");
}

export function responseIn({ generations }: LLMResult): FieldsOf<"model_response"> & { hasCalls: boolean } {
  const generation = generations[0]?.[0] as Partial<ChatGeneration> | undefined;
  const message = generation?.message as AIMessage | undefined;
  // Each provider names these fields differently.
  const details: Record<string, unknown> = { ...generation?.generationInfo, ...message?.response_metadata };
  const first = (...keys: string[]): string | undefined =>
    keys.map((key) => details[key]).find((value) => typeof value === "string");
  return {
    text: contentText(message?.content) ?? generation?.text,
    model: first("model_name", "model"),
    finishReason: first("finish_reason", "stop_reason", "finishReason", "stopReason", "done_reason"),
    inputTokens: message?.usage_metadata?.input_tokens,
    ...langChainCacheTokens(message?.usage_metadata?.input_token_details),
    outputTokens: message?.usage_metadata?.output_tokens,
    hasCalls: Boolean(message?.tool_calls?.length),
  };
}

/** The names of the tools that the model's provider ran itself, such as a web search. */
export function providerToolsIn({ generations }: LLMResult): string[] {
  const { message } = (generations[0]?.[0] ?? {}) as Partial<ChatGeneration>;
  return (message?.contentBlocks ?? []).flatMap((block) =>
    block.type === "server_tool_call" ? String(block.name) : [],
  );
}

/** A tool gives a message, a command that may hold one, or a plain value. */
export function recordOutput(call: ToolCall, output: unknown): void {
  const isCommand = isObject(output) && output.lg_name === "Command";
  const update = isCommand && isObject(output.update) ? output.update.messages : undefined;
  const message: unknown = isCommand ? [update].flat().at(-1) : output;
  if (!isObject(message) || !("tool_call_id" in message)) call.result(isCommand ? undefined : output);
  else call.result(message.content, message.status === "error" ? { ok: false } : undefined);
}

/** LangGraph interrupts a graph, or leaves one for its parent, by throwing. */
export function isControlFlow(error: unknown): boolean {
  return isObject(error) && error.is_bubble_up === true;
}

/** What LangGraph throws when its stream's reader leaves. */
export function isGraphAbort(error: unknown): boolean {
  return error instanceof Error && error.message === "Abort";
}
