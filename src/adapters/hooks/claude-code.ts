import type { Json, JsonObject } from "../../events/json.js";
import { claudeToolResult, claudeToolRole } from "../../readers/coding-agents/claude-code-tools.js";
import { asId, asObjects, asString, at, contentText } from "../../readers/fields.js";
import { readSharedEvent, toolUse, writeSharedOrder } from "./claude-style.js";
import type { Dialect, Happening, ToolOutcome } from "./dialect.js";

export const claudeCode: Dialect = {
  client: "claude-code",
  projectVariable: "CLAUDE_PROJECT_DIR",
  read(event, payload) {
    const happening = readOwnEvent(event, payload) ?? readSharedEvent(event, payload, claudeToolRole);
    return happening && { ...happening, subagent: asId(payload.agent_id), turn: asId(payload.prompt_id) };
  },
  write(order, happening, event) {
    // A stop denies too, or the pending tool would still run.
    const output = writeSharedOrder(order, happening, event);
    return order.action === "stop" ? { ...output, continue: false, stopReason: order.message } : output;
  },
  settings: {
    file: ".claude/settings.json",
    localFile: ".claude/settings.local.json",
    allowsComments: false,
    events: [
      "UserPromptSubmit",
      "PreToolUse",
      "PostToolUse",
      "PostToolUseFailure",
      "PostToolBatch",
      "SubagentStart",
      "SubagentStop",
      "PreCompact",
      "Stop",
      "StopFailure",
      "Interrupt",
      "SessionEnd",
    ],
    timeoutScale: 1,
    nextStep: "Start Claude Code anew in this folder. /hooks lists the hooks.",
  },
};

function readOwnEvent(event: string, payload: JsonObject): Happening | undefined {
  switch (event) {
    case "UserPromptSubmit":
      // No person asked, so nobody waits for a reply.
      return asString(payload.prompt)?.startsWith("<task-notification>") ? { kind: "prompt" } : undefined;
    case "PostToolUse": {
      const use = toolUse(payload, claudeToolRole);
      const response = payload.tool_response;
      const result = claudeToolResult(use.tool, shownOf(response), false, response);
      // A command that was cut off has no exit code, least of all 0.
      return { kind: "result", use, result: at(response, "interrupted") === true ? { output: result.output } : result };
    }
    case "PostToolUseFailure": {
      const use = toolUse(payload, claudeToolRole);
      if (payload.is_interrupt === true) return { kind: "result", use, result: { blocked: true }, isInterrupt: true };
      return { kind: "result", use, result: claudeToolResult(use.tool, payload.error, true) };
    }
    case "PostToolBatch":
      return { kind: "batchEnd", outcomes: asObjects(payload.tool_calls).map(batchOutcome) };
    case "StopFailure":
      return { kind: "cutShort", status: "error", error: asString(payload.error_details) ?? asString(payload.error) };
    case "Interrupt":
      return { kind: "cutShort", status: "cancelled" };
    default:
      return undefined;
  }
}

/** The response is the tool's own structure, with ids and timings that the model never sees. */
function shownOf(response: Json | undefined): Json | undefined {
  const stdout = asString(at(response, "stdout"));
  if (stdout !== undefined) return [stdout, asString(at(response, "stderr"))].filter(Boolean).join("\n");
  const parts = Array.isArray(response) ? response : at(response, "content");
  const isText = Array.isArray(parts) && parts.every((part) => at(part, "type") === "text");
  return (isText && at(response, "isError") !== true ? contentText(parts) : undefined) ?? response;
}

/** A batch has no error flags: only the text tells a refused call, or an invalid one. */
function batchOutcome(call: JsonObject): ToolOutcome & { isInvalid: boolean } {
  const use = toolUse(call, claudeToolRole);
  const shown = contentText(call.tool_response);
  const asError = claudeToolResult(use.tool, shown, true);
  const isInvalid = !asError.blocked && shown?.startsWith("<tool_use_error>") === true;
  return { use, result: isInvalid || asError.blocked ? asError : { output: shown }, isInvalid };
}
