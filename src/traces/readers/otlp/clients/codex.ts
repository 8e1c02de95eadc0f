import { readBoolean } from "../../../../core/events/spelling.js";
import { codexToolResult, codexToolRole } from "../../coding-agents/codex-tools.js";
import { cacheTokens } from "../../model-output.js";
import { jsonAt, nameAt, numberAt, valueAt } from "../attributes.js";
import type { Span } from "../span.js";
import { asReturned, type Client, type Step, startOf } from "./client.js";

const TURN_SPAN = "session_task.turn";

/** Codex has its calls in logs. It exports no replies, and only its spans tell when a turn ends. */
export const codex: Client = {
  name: "codex",
  wrote: ({ name, log, service }) => (log ? name.startsWith("codex.") : service?.startsWith("codex_") === true),
  sessionOf: ({ name, attributes }) => nameAt(attributes, name === TURN_SPAN ? "thread.id" : "conversation.id"),
  read(span) {
    const { attributes } = span;
    switch (span.name) {
      case "codex.user_prompt":
        return { meaning: { kind: "agent", input: nameAt(attributes, "prompt") }, turn: { opens: true } };
      case TURN_SPAN:
        return { meaning: { kind: "agent" }, turn: { ends: true } };
      case "codex.api_request":
      case "codex.sse_event":
        return modelCall(span);
      case "codex.tool_result":
        return toolCall(span);
      default:
        return undefined;
    }
  },
};

/** Of the many records of one request, one has its tokens or its error. */
function modelCall({ attributes }: Span): Step | undefined {
  const inputTokens = numberAt(attributes, "input_token_count");
  const outputTokens = numberAt(attributes, "output_token_count");
  const error = nameAt(attributes, "error.message");
  if ((error ?? inputTokens) === undefined) return undefined;
  const cache = cacheTokens(attributes.cached_token_count, attributes.cache_write_token_count);
  const meaning = { kind: "model" as const, model: nameAt(attributes, "model"), inputTokens, ...cache, outputTokens };
  return error === undefined ? { meaning } : { meaning, outcome: "error", error };
}

function toolCall(span: Span): Step | undefined {
  const { attributes } = span;
  const name = nameAt(attributes, "tool_name") ?? "";
  const namespace = nameAt(attributes, "tool_namespace");
  const tool = namespace?.startsWith("mcp__") ? `${namespace.replace(/_+$/, "")}__${name}` : name;
  const args = jsonAt(attributes, "arguments");
  const result = asReturned(codexToolResult(valueAt(attributes, "output"), args));
  // Each call that a script makes has a record of its own, so the script counts only if it failed itself.
  if (tool === "exec" && result.ok !== false) return undefined;
  // Outputs that begin alike may end differently, as those of tests do.
  if (readBoolean(attributes.output_truncated)) result.output = undefined;
  if (readBoolean(attributes.success) === false && !result.blocked) result.ok = false;
  const id = nameAt(attributes, "call_id");
  return {
    start: startOf(span),
    meaning: { kind: "tool", tool, id, args, toolKind: codexToolRole(tool).toolKind, ...result },
  };
}
