import { isObject, type Json, type JsonObject } from "../../../../core/events/json.js";
import { asArray, asObject, at } from "../../fields.js";
import type { Meaning } from "../activity.js";
import { fromJsonText, jsonAt, listAt, nameAt } from "../attributes.js";
import { type Message, readMessage } from "../messages.js";
import { guardrailOf, promptIn, replyIn, toolOutput } from "../payloads.js";
import type { Span } from "../span.js";
import { genAiModelCall } from "./gen-ai.js";

/** Traceloop's OpenLLMetry conventions. Its newer model spans follow GenAI. */
export function openLlmetry(span: Span): Meaning | undefined {
  const kind = nameAt(span.attributes, "traceloop.span.kind");
  return kind === undefined ? modelCall(span) : entity(span, kind);
}

function entity({ name: spanName, attributes }: Span, kind: string): Meaning {
  const name = nameAt(attributes, "traceloop.entity.name");
  const input = readArguments(jsonAt(attributes, "traceloop.entity.input"));
  const output = jsonAt(attributes, "traceloop.entity.output");
  switch (kind) {
    case "workflow":
    case "agent":
      return { kind: "agent", name, input: promptIn(input), reply: replyIn(output) };
    case "task":
      return { kind: "chain", input: promptIn(input), reply: replyIn(output) };
    case "tool": {
      const isCallbackRecord = isObject(output) && output.output !== undefined && output.kwargs !== undefined;
      const result = toolOutput(isCallbackRecord ? fromJsonText(output.output) : output);
      return { kind: "tool", tool: name ?? spanName.replace(/\.tool$/, ""), args: input, ...result };
    }
    case "guardrail":
      return guardrailOf(name ?? spanName, attributes);
    default:
      return { kind: "other" };
  }
}

/** Decorators record `{ args, kwargs }`; LangChain's callbacks add metadata that differs from call to call. */
function readArguments(input: Json | undefined): Json | undefined {
  if (!isObject(input) || input.kwargs === undefined) return input;
  if (input.args === undefined) return jsonAt(input, "inputs", "input_str") ?? input;
  const positional = asArray(input.args);
  if (positional.length === 0) return input.kwargs;
  const hasNamed = Object.keys(asObject(input.kwargs) ?? {}).length > 0;
  return positional.length === 1 && !hasNamed ? positional[0] : input;
}

function modelCall(span: Span): Meaning | undefined {
  const { attributes } = span;
  const type = nameAt(attributes, "llm.request.type");
  if (type !== undefined && type !== "chat" && type !== "completion") return { kind: "other" };
  const sent = messages(attributes, "gen_ai.prompt", "user");
  const received = messages(attributes, "gen_ai.completion", "assistant");
  const isEmbedding = /embed/i.test(nameAt(attributes, "gen_ai.operation.name") ?? span.name);
  if (type === undefined && (isEmbedding || (sent ?? received) === undefined)) return undefined;
  return genAiModelCall(span, sent, received);
}

function messages(attributes: JsonObject, prefix: string, defaultRole: string): Message[] | undefined {
  const items = listAt(attributes, prefix);
  if (items.length === 0) return undefined;
  return items.map((item) => {
    const calls = listAt(item, "tool_calls");
    return readMessage({ ...item, tool_calls: calls.length > 0 ? calls : (at(item, "tool_calls") ?? []) }, defaultRole);
  });
}
