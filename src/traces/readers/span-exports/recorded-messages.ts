import type { Json, JsonObject } from "../../../core/events/json.js";
import { asArray, asObject, asObjects, asString, at, oneOrMany } from "../fields.js";
import type { Exchange } from "../otlp/activity.js";
import { exchangeOf, type Message, readMessage } from "../otlp/messages.js";

// Langfuse and LangSmith keep a model call's input and output as the caller had them, in the shape of any API or framework.

const ROLE = /^(?:system|developer|user|human|assistant|ai|model|tool)$/i;

export function recordedExchange(input: Json | undefined, output: Json | undefined): Exchange {
  return exchangeOf(sentMessages(input), receivedMessages(output));
}

/** The value with LangChain's serialised messages as plain ones, so that a prompt or a reply can be found in it. */
export function withPlainMessages(value: Json | undefined): Json | undefined {
  const messages = at(value, "messages");
  if (!Array.isArray(messages)) return value;
  // LangChain also takes a message as a pair of a role and a text.
  const isPair = (item: Json): item is [string, Json] => Array.isArray(item) && ROLE.test(asString(item[0]) ?? "");
  return {
    messages: asObjects(messages.flatMap((item) => (isPair(item) ? { role: item[0], content: item[1] } : item))).map(
      plain,
    ),
  };
}

function sentMessages(input: Json | undefined): Message[] {
  const { messages, input: items, contents, prompt, prompts, system, instructions } = asObject(input) ?? {};
  const listed = [messages ?? items ?? contents ?? prompt ?? prompts ?? input ?? null].flat(2);
  const sent = asObjects(listed.map((item) => (typeof item === "string" ? { content: item } : item)))
    .map(plain)
    // Langfuse lists the tools that were offered as messages of the role `tool`.
    .filter((message) => message.tool_call_id || !(message.role === "tool" && isDefinition(message.content)))
    // Its JavaScript handler gives a result the tool's name for a role.
    .map((message) =>
      ROLE.test(asString(message.role) ?? "user")
        ? message
        : { ...message, role: "tool", name: message.name ?? message.role ?? null },
    );
  const opening = system ?? instructions;
  return [...(opening ? [{ role: "system", content: opening }] : []), ...sent].map((message) =>
    readMessage(message, "user"),
  );
}

function isDefinition(content: Json | undefined): boolean {
  const definition = at(content, "function") ?? content;
  return (at(definition, "parameters") ?? at(definition, "input_schema")) !== undefined;
}

function receivedMessages(output: Json | undefined): Message[] {
  if (typeof output === "string") return [readMessage({ content: output }, "assistant")];
  const { choices, generations, candidates, messages, message, output: inner } = asObject(output) ?? {};
  const first = asObject(asArray(choices ?? generations ?? candidates).flat()[0]);
  if (first) {
    const said = asObject(first.message ?? first.content) ?? { content: first.text ?? null };
    return [
      readMessage(
        { finish_reason: first.finish_reason ?? at(first.generation_info, "finish_reason") ?? null, ...plain(said) },
        "assistant",
      ),
    ];
  }
  const wrapped = messages ?? asObject(message) ?? inner;
  if (wrapped) return receivedMessages(wrapped);
  return oneOrMany(output).map((item) => readMessage(plain(item), "assistant"));
}

function plain(written: JsonObject): JsonObject {
  const type = asString(written.type) ?? "";
  // The Responses API has calls, results and reasoning as items beside its messages.
  if (written.role === undefined && /^(?:function_call|reasoning|tool[-_](?:call|use)|text)$/.test(type))
    return { role: "assistant", content: [written] };
  if (type === "function_call_output") return { role: "tool", content: [written] };
  const fields = asObject(written.kwargs) ?? asObject(written.data) ?? written;
  const className = /^(System|Human|AI|Tool)Message/.exec(asString(asArray(written.id).at(-1)) ?? type)?.[1];
  const role = fields.role ?? className?.toLowerCase() ?? (ROLE.test(type) ? type : undefined);
  const calls = [fields.tool_calls, fields.toolCalls, at(fields.additional_kwargs, "tool_calls")].find(
    (list) => asArray(list).length > 0 || asString(list),
  );
  return {
    ...fields,
    ...(role ? { role } : {}),
    content: fields.content ?? fields.text ?? null,
    tool_calls: calls ?? null,
  };
}
