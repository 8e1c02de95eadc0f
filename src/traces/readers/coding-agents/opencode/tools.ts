import type { Json, JsonObject } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { asString, at } from "../../fields.js";
import { cacheTokens, type ResponseFields, type ResultFields, sumOfTokens } from "../../model-output.js";
import { insideElement } from "../../xml-elements.js";
import { toolRoles } from "../client-tools.js";

export const opencodeToolRole = toolRoles(
  {
    think: ["todowrite", "todoread", "plan_enter", "plan_exit"],
    read: ["question", "skill", "lsp", "webfetch", "websearch", "codesearch"],
    write: ["multiedit"],
  },
  ["question", "plan_exit"],
);

/** How an error begins when a person, a rule or a plugin refused the call, or it was cancelled. */
const REFUSAL =
  /^(?:Error: )?(?:The user (?:rejected permission|has specified a rule|dismissed this question)|Tool execution aborted|Telltale )/;
/** These tools report a failure as an error, so their output is never one, whatever it says. */
const CONTENT_TOOLS = new Set(["read", "grep", "glob", "list", "edit", "write", "apply_patch", "todowrite", "skill"]);

/** The outcome of a call, from its output or its error, and from the `metadata` that the tool gave with it. */
export function opencodeToolResult(tool: string, shown: unknown, isError: boolean, metadata?: Json): ResultFields {
  if (isError)
    return typeof shown === "string" && REFUSAL.test(shown)
      ? { output: shown, blocked: true }
      : { output: shown, ok: false };
  // The client turns a call that it cannot make into a call to this tool.
  if (tool === "invalid") return { output: shown, ok: false };
  // A subagent's report comes with the id of its session, which differs from call to call.
  if (tool === "task" && typeof shown === "string")
    return { output: insideElement(shown, "task_result")?.trim() ?? shown };
  const exit = tool === "bash" ? at(metadata, "exit") : undefined;
  // A command that was ended for taking too long has no exit code.
  if (exit === null) return { output: shown, ok: false };
  return { output: shown, exitCode: readNumber(exit), ok: CONTENT_TOOLS.has(tool) || undefined };
}

/** OpenCode counts the cache apart from the input, and the reasoning apart from the output. */
export function opencodeUsage({ tokens, cost }: JsonObject): ResponseFields {
  return {
    inputTokens: sumOfTokens(at(tokens, "input"), at(tokens, "cache", "read"), at(tokens, "cache", "write")),
    ...cacheTokens(at(tokens, "cache", "read"), at(tokens, "cache", "write")),
    outputTokens: sumOfTokens(at(tokens, "output"), at(tokens, "reasoning")),
    costUsd: readNumber(cost) || undefined,
  };
}

export function opencodeError(error: Json | undefined): string {
  return asString(at(error, "data", "message")) ?? asString(at(error, "name")) ?? "error";
}
