import type { JsonObject } from "../../../core/events/json.js";
import type { ToolRole } from "../../../traces/readers/coding-agents/client-tools.js";
import { asId, asString } from "../../../traces/readers/fields.js";
import type { HookEvent, Instruction, ToolUse } from "../dialect.js";

// Claude Code's format for hooks, as far as the other clients have taken it over.

type RoleOf = (tool: string, args: unknown) => ToolRole;

export function toolUse(fields: JsonObject, roleOf: RoleOf): ToolUse {
  const tool = asString(fields.tool_name);
  if (!tool) throw new TypeError('the payload has no "tool_name"');
  return { tool, args: fields.tool_input, id: asId(fields.tool_use_id), ...roleOf(tool, fields.tool_input) };
}

export function readSharedEvent(event: string, payload: JsonObject, roleOf: RoleOf): HookEvent | undefined {
  switch (event) {
    case "UserPromptSubmit":
      return { kind: "prompt", text: asString(payload.prompt) };
    case "PreToolUse":
      return { kind: "call", use: toolUse(payload, roleOf) };
    case "SubagentStart":
      return { kind: "subagentStart" };
    case "Stop":
    case "SubagentStop":
      // The clients give an empty reply as a missing or null field.
      return finalReply(asString(payload.last_assistant_message) ?? "", payload);
    case "PreCompact":
      return { kind: "compaction" };
    case "SessionEnd":
      return { kind: "sessionEnd" };
    default:
      return undefined;
  }
}

export function finalReply(text: string | undefined, payload: JsonObject): HookEvent {
  return { kind: "reply", text, isProlonged: payload.stop_hook_active === true };
}

/** The decision is never `allow`, because that would skip the person's permission prompt. */
export function writeSharedInstruction(
  { action, message }: Instruction,
  { kind }: HookEvent,
  hookEventName: string,
): JsonObject {
  if (action === "warn") return { systemMessage: message };
  if (action === "challenge") return { decision: "block", reason: message };
  if (kind !== "call" || action === "nudge")
    return { hookSpecificOutput: { hookEventName, additionalContext: message } };
  return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: message } };
}
