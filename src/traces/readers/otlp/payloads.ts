import { isObject, type Json, type JsonObject } from "../../../core/events/json.js";
import { readBoolean } from "../../../core/events/spelling.js";
import { asObject, asObjects, asString } from "../fields.js";
import type { Meaning, ToolMeaning } from "./activity.js";
import { fromJsonText, jsonAt, nameAt, numberAt, valueAt } from "./attributes.js";
import { defined } from "./defined.js";
import { promptOf, readMessages, replyOf } from "./messages.js";

const PROMPT_KEYS = ["input", "inputs", "prompt", "question", "query", "task", "message", "new_message"];
const REPLY_KEYS = ["output", "outputs", "answer", "final_output", "response", "result", "content"];
const REFUSAL = /^\W{0,5}(?:block(?:ed)?|den(?:y|ied)|fail(?:ed)?|reject(?:ed)?|refused|unsafe)\b/i;

/** The person's words in a function's recorded input. Undefined where they cannot be told from the rest. */
export function promptIn(value: Json | undefined): string | undefined {
  if (isObject(value) && value.role === undefined) return promptIn(valueAt(value, "messages", ...PROMPT_KEYS));
  return promptOf(readMessages(value, "user"));
}

/** The final text in a function's recorded output. */
export function replyIn(value: Json | undefined): string | undefined {
  // These are how a function's lack of a return value is recorded.
  if (value === "null" || value === "None" || value === "undefined") return undefined;
  if (isObject(value) && value.role === undefined) return replyIn(valueAt(value, "messages", ...REPLY_KEYS));
  return replyOf(readMessages(value, typeof value === "string" ? "assistant" : "unknown"));
}

/** A tool's output without the message that a framework put around it, whose call id would make each result new. */
export function toolOutput(value: Json | undefined): Pick<ToolMeaning, "output" | "id" | "ok"> {
  if (!isObject(value)) return { output: value };
  const message = asObject(value.kwargs) ?? asObject(value.data) ?? value;
  const id = nameAt(message, "tool_call_id");
  if (id !== undefined && message.content !== undefined) {
    return { id, output: fromJsonText(message.content), ok: message.status === "error" ? false : undefined };
  }
  const isFunctionResponse = value.id !== undefined && value.name !== undefined && isObject(value.response);
  return isFunctionResponse ? { id: nameAt(value, "id"), output: value.response } : { output: value };
}

export function retrievalOf(source: string, query: Json | undefined, documents: Json | undefined): Meaning {
  const scores = asObjects(documents).flatMap((document) => numberAt(document, "score") ?? []);
  const content: JsonObject = {};
  if (query !== undefined) content.query = query;
  if (documents !== undefined) content.documents = documents;
  return {
    kind: "retrieval",
    source,
    score: scores.length > 0 ? scores.reduce((best, score) => Math.max(best, score)) : undefined,
    content: Object.keys(content).length > 0 ? content : undefined,
  };
}

/** No convention fixes how a guardrail states its verdict, so this reads the usual ways. */
export function guardrailOf(spanName: string, attributes: JsonObject): Meaning {
  const output = jsonAt(attributes, "output.value", "traceloop.entity.output");
  const fields = asObject(output) ?? {};
  const triggered = readBoolean(
    valueAt(attributes, "gen_ai.guardrail.triggered", "gen_ai.guardrail.tripwire_triggered", "guardrail.triggered") ??
      valueAt(fields, "tripwire_triggered", "tripwireTriggered", "triggered", "blocked"),
  );
  const verdict = valueAt(fields, "allowed", "passed", "validation_passed", "decision", "action", "result") ?? output;
  const stated = readBoolean(verdict) ?? (REFUSAL.test(asString(verdict) ?? "") ? false : undefined);
  return defined({
    kind: "guardrail",
    action: nameAt(attributes, "gen_ai.guardrail.name", "guardrail.name") ?? spanName,
    allowed: triggered === undefined ? stated : !triggered,
    reason: nameAt(fields, "reason", "message"),
  });
}
