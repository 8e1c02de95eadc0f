import type { JsonObject } from "../../../core/events/json.js";
import {
  opencodeError,
  opencodeToolResult,
  opencodeToolRole,
  opencodeUsage,
} from "../../../traces/readers/coding-agents/opencode/tools.js";
import { asId, asObjects, asString, at } from "../../../traces/readers/fields.js";
import type { Dialect, HookEvent, ToolUse } from "../dialect.js";
import { readSharedEvent, toolUse } from "./claude-style.js";

/** OpenCode has plugins in place of hooks. These payloads and answers are those of ../opencode-plugin. */
export const opencode: Dialect = {
  client: "opencode",
  read(event, payload) {
    const hookEvent = readOwnEvent(event, payload) ?? readSharedEvent(event, payload, opencodeToolRole);
    return hookEvent && { ...hookEvent, subagent: asId(payload.agent_id) };
  },
  catchUp(hookEvent, payload) {
    const { subagent } = hookEvent;
    const usages = asObjects(payload.responses).map(
      (info): HookEvent => ({
        kind: "usage",
        subagent,
        usage: { model: asString(info.modelID), ...opencodeUsage(info) },
      }),
    );
    return [...usages, ...(payload.has_gap ? [{ kind: "gap", subagent } as const] : []), hookEvent];
  },
  showsResponse: () => false,
  nudgeEvents: ["PostToolUse"],
  write: ({ action, message }): JsonObject => (action === "warn" ? { systemMessage: message } : { action, message }),
  settings: {
    file: ".opencode/plugins/telltale.js",
    events: [
      "UserPromptSubmit",
      "PreToolUse",
      "PostToolUse",
      "Draft",
      "PreCompact",
      "Stop",
      "StopFailure",
      "Interrupt",
      "SessionEnd",
    ],
    nextStep: "Start OpenCode anew in this folder.",
  },
};

function readOwnEvent(event: string, payload: JsonObject): HookEvent | undefined {
  const use = (): ToolUse => ({ ...toolUse(payload, opencodeToolRole), batch: asId(payload.message_id) });
  switch (event) {
    case "PreToolUse":
      return { kind: "call", use: use() };
    case "PostToolUse": {
      const state = payload.tool_response;
      const [shown, isError] = [at(state, "output") ?? at(state, "error"), at(state, "status") === "error"];
      return {
        kind: "result",
        use: use(),
        result: opencodeToolResult(use().tool, shown, isError, at(state, "metadata")),
      };
    }
    case "Draft":
      return { kind: "draft", text: asString(payload.text) ?? "" };
    case "StopFailure":
      return { kind: "cutShort", status: "error", error: opencodeError(payload.error) };
    case "Interrupt":
      return { kind: "cutShort", status: "cancelled" };
    default:
      return undefined;
  }
}
