import type { Json } from "../../events/json.js";
import { asString, at } from "../fields.js";
import type { ResultFields } from "../model-output.js";
import { type ToolRole, toolRoles } from "./client-tools.js";
import { unwrapped, withoutElements } from "./wrappers.js";

const roleByName = toolRoles(
  {
    poll: ["BashOutput", "TaskOutput", "AgentOutputTool", "ListAgents", "Sleep", "ScheduleWakeup"],
    think: [
      "TodoWrite",
      "TodoRead",
      "TaskCreate",
      "TaskUpdate",
      "TaskGet",
      "TaskList",
      "EnterPlanMode",
      "ExitPlanMode",
    ],
    read: ["AskUserQuestion"],
    // It speaks to the session's own agents, so it is no outward action.
    write: ["SendMessage"],
  },
  ["AskUserQuestion", "ExitPlanMode"],
);

const SHELLS = new Set(["Bash", "PowerShell"]);
const SUBAGENT_TOOLS = new Set(["Agent", "Task"]);

/** The openings of results of calls that a person, a rule or a hook refused, or that were called off. */
const REFUSALS = [
  /^The user doesn't want to (?:proceed|take this action)/,
  /^(?:Exit code \d+\n)?\[(?:Request interrupted by user|Tool call interrupted)/,
  /^Interrupted by user/,
  /^PreToolUse:\S+ hook (?:error|blocking error|returned blocking error)/,
  /^Hook PreToolUse:\S+ denied/,
  /^Permission (?:to use [\s\S]{0,10000}?|for this [a-z ]{1,20} )(?:has been|was) (?:auto-)?denied/,
  /^Claude requested permissions to /,
  /^(?:Cancelled: parallel tool call|Sibling tool call errored)/,
];

export function claudeToolRole(tool: string, args: unknown): ToolRole {
  // The client tells the model to watch a background task by reading its output file.
  const path = tool === "Read" ? asString(at(args as Json, "file_path")) : undefined;
  return path !== undefined && /[\\/]tasks[\\/][\w-]+\.output$/.test(path) ? { toolKind: "poll" } : roleByName(tool);
}

/**
 * The outcome of a call, from what the model was shown and the client's error flag.
 * `details` is the structured result: a transcript's `toolUseResult`, or a hook's `tool_response`.
 */
export function claudeToolResult(tool: string, shown: unknown, isError: boolean, details?: Json): ResultFields {
  const output = typeof shown === "string" ? withoutWrappers(tool, shown) : shown;
  if (isError) return typeof output === "string" ? failure(output) : { output, ok: false };
  // Many MCP servers report a failure in plain text, without the flag.
  if (tool.startsWith("mcp__")) return { output };
  if (!SHELLS.has(tool)) return { output, ok: true };
  const isRunning = typeof output === "string" && output.startsWith("Command running in background");
  if (isRunning || at(details, "backgroundTaskId") !== undefined) return { output };
  // The client has judged a non-zero code to be an answer, as when grep finds nothing or diff finds a difference.
  return at(details, "returnCodeInterpretation") ? { output, ok: true } : { output, exitCode: 0 };
}

/** The id of the subagent that a call started. A subagent's own transcript has it only in the text. */
export function startedSubagent(tool: string, shown: unknown, details: Json | undefined): string | undefined {
  const text = SUBAGENT_TOOLS.has(tool) && typeof shown === "string" ? shown : "";
  return asString(at(details, "agentId")) ?? /^agentId: ([\w-]+)/m.exec(text)?.[1];
}

function failure(output: string): ResultFields {
  if (REFUSALS.some((refusal) => refusal.test(output))) return { output, blocked: true };
  const header = /^Exit code (-?\d+)(?:\n|$)/.exec(output);
  return header ? { output: output.slice(header[0].length), exitCode: Number(header[1]) } : { output, ok: false };
}

function withoutWrappers(tool: string, shown: string): string {
  const text = unwrapped(withoutElements(shown, "system-reminder"), "tool_use_error");
  if (text === `(${tool} completed with no output)`) return "";
  if (SUBAGENT_TOOLS.has(tool)) return subagentReport(text);
  if (!text.startsWith("<persisted-output>")) return text;
  // Each large output is saved under a name of its own.
  return unwrapped(text, "persisted-output").replace(/ Full output saved to: .*/, "");
}

function subagentReport(text: string): string {
  const report = withoutElements(text, "usage", "tools-used-before-summary").replace(/\nagentId: .*$/, "");
  const frame = /^\[Subagent hand-back\].*\n/m.exec(report);
  return frame ? report.slice(frame.index + frame[0].length).replace(/^ {2}/gm, "") : report;
}
