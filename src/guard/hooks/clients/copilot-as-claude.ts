import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../../core/config/config-text.js";
import type { JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { claudeToolRole } from "../../../traces/readers/coding-agents/claude-code-tools.js";
import { asString, at } from "../../../traces/readers/fields.js";
import type { HookEvent } from "../dialect.js";
import { finalReply, toolUse } from "./claude-style.js";
import { COPILOT_PROJECT_FILE, copilotUserFile } from "./copilot-files.js";

/** Copilot CLI reports every command as a success, and gives the exit code in the output's last line. */
const EXIT_LINE = /(?:^|\n)<[^\n<>]{0,100} with exit code (-?\d{1,10})>\s*$/;

/** Copilot CLI runs the hooks in Claude Code's settings. Unlike Claude Code, it dates its payloads. */
export function isFromCopilot(payload: JsonObject): boolean {
  return payload.timestamp !== undefined;
}

/** Copilot CLI sends this one payload in its own format, with no event's name. A subagent's first call opens its run. */
export function isCopilotSubagentStart(payload: JsonObject): boolean {
  return isFromCopilot(payload) && payload.hook_event_name === undefined && payload.sessionId !== undefined;
}

/** Whether this is Copilot CLI, and hooks of its own watch the same step. */
export function hasOwnCopilotHooks(payload: JsonObject, env: Environment): boolean {
  const project = env.COPILOT_PROJECT_DIR;
  if (!project || !isFromCopilot(payload)) return false;
  return [copilotUserFile(env), join(project, COPILOT_PROJECT_FILE)].some((path) => existsSync(path));
}

/** Gives undefined for a payload that means the same as in Claude Code. */
export function readCopilotEvent(event: string, payload: JsonObject): HookEvent | undefined {
  if (event === "PostToolUse" && payload.tool_result !== undefined) {
    const shown = asString(at(payload.tool_result, "text_result_for_llm"));
    const exit = EXIT_LINE.exec(shown ?? "");
    const result = { output: shown?.slice(0, exit?.index), exitCode: readNumber(exit?.[1]) };
    return { kind: "result", use: toolUse(payload, claudeToolRole), result };
  }
  // Copilot CLI leaves out every reply, where Claude Code leaves out only an empty one.
  const isEnd = (event === "Stop" || event === "SubagentStop") && isFromCopilot(payload);
  return isEnd ? finalReply(asString(payload.last_assistant_message), payload) : undefined;
}
