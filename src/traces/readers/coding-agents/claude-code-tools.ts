import type { EventFields } from "../../../core/events/event.js";
import type { Json } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { readShellCommand } from "../../../core/facts/shell/shell-command.js";
import { asId, asString, at } from "../fields.js";
import type { ResultFields } from "../model-output.js";
import { insideElement, unwrapped, withoutElements } from "../xml-elements.js";
import { type ToolRole, toolRoles } from "./client-tools.js";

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
    // This tool messages the session's own agents, so it is not an outward action.
    write: ["SendMessage"],
  },
  ["AskUserQuestion", "ExitPlanMode"],
);

const SHELLS = new Set(["Bash", "PowerShell"]);
const SUBAGENT_TOOLS = new Set(["Agent", "Task"]);

/** How a result begins when a person, a rule or a hook refused the call, or it was cancelled. */
const REFUSALS = [
  /^The user doesn't want to (?:proceed|take this action)/,
  /^(?:Exit code \d+\n)?\[(?:Request interrupted by user|Tool call interrupted)/,
  /^Interrupted by user/,
  /^PreToolUse:\S+ hook (?:error|blocking error|returned blocking error)/,
  /^Hook PreToolUse:\S+ denied/,
  /^Permission (?:to use [\s\S]{0,10000}?|for this [a-z ]{1,20} )(?:has been|was) (?:auto-)?denied/,
  /^Claude requested permissions to /,
  /^(?!Exit code )[^\n]{0,300}\brequires? (?:manual |explicit )?approval\b/,
  /^(?!Exit code )[^\n]{0,500} was blocked\. For security, /,
  /^Blocked: /,
  /^(?:Cancelled: parallel tool call|Sibling tool call errored)/,
];

const BACKGROUNDED = /^Command [^\n]{0,100}background[^\n]{0,40}?ID: ([\w-]+)/;
/** Where the client writes the output of a background task, under the task's id. */
const OUTPUT_FILE = /[\\/]tasks[\\/]([\w-]+)\.output\b/;
const TASK_READERS = new Set(["BashOutput", "TaskOutput", "AgentOutputTool"]);

export function claudeToolRole(tool: string, args: unknown): ToolRole {
  // The client tells the model to watch a background task by reading its output file.
  return tool === "Read" && watchedTask(tool, args) !== undefined ? { toolKind: "poll" } : roleByName(tool);
}

/**
 * The outcome of a call, from what the model was shown and the client's error flag.
 * `details` is the structured result: a transcript's `toolUseResult`, or a hook's `tool_response`.
 */
export function claudeToolResult(
  tool: string,
  shown: unknown,
  isError: boolean,
  details?: Json,
  args?: unknown,
): ResultFields {
  const output = typeof shown === "string" ? withoutWrappers(tool, shown) : shown;
  const job = watchedTask(tool, args);
  if (isError) {
    const failed = typeof output === "string" ? failure(output) : { output, ok: false };
    // A command that polls a task may say "not yet" by its exit code, which is not the task's exit code.
    return job !== undefined && saysNo(failed) ? { ok: true, job, ...taskReport(tool, failed.output) } : failed;
  }
  // Many MCP servers report a failure in plain text, without the flag.
  if (tool.startsWith("mcp__")) return { output };
  const text = typeof output === "string" ? output : "";
  const started = SHELLS.has(tool)
    ? (asId(at(details, "backgroundTaskId")) ?? BACKGROUNDED.exec(text)?.[1])
    : undefined;
  if (started !== undefined) return { output, job: started, running: true };
  if (job !== undefined) return { ok: true, job, ...taskReport(tool, output, details) };
  if (!SHELLS.has(tool)) return { output, ok: true };
  // The client has judged a non-zero code to be an answer, as when grep finds nothing or diff finds a difference.
  return at(details, "returnCodeInterpretation") ? { output, ok: true } : { output, exitCode: 0 };
}

/** The background tasks that a notification reports as ended. */
export function endedTasks(notification: string): EventFields["job_end"][] {
  return notification.split("</task-notification>").flatMap((part) => {
    const job = /<task-id>([\w-]+)</.exec(part)?.[1];
    if (job === undefined || !/<status>(?:completed|failed|killed|stopped)</.test(part)) return [];
    return [{ job, exitCode: readNumber(/exit code (-?\d+)\)?<\/summary>/.exec(part)?.[1]) }];
  });
}

function watchedTask(tool: string, args: unknown): string | undefined {
  const fields = args as Json;
  if (TASK_READERS.has(tool)) return asId(at(fields, "task_id") ?? at(fields, "bash_id") ?? at(fields, "agentId"));
  if (tool === "Read") return OUTPUT_FILE.exec(asString(at(fields, "file_path")) ?? "")?.[1];
  const command = SHELLS.has(tool) ? (asString(at(fields, "command")) ?? "") : "";
  const task = OUTPUT_FILE.exec(command)?.[1];
  // A command that also runs a check has an outcome of its own.
  return task === undefined || readShellCommand(command).checks ? undefined : task;
}

/** Programs that search or compare answer "no" by exit code 1, and `timeout` by 124. A missing file is an error. */
function saysNo({ exitCode, output }: ResultFields): boolean {
  return (exitCode === 1 || exitCode === 124) && !/\.output\b.{0,20}: No such file/.test(String(output));
}

/** Reads a task's output and state. Older versions do not mark its end in the file, only in a notification. */
function taskReport(tool: string, shown: unknown, details?: Json): ResultFields {
  const text = typeof shown === "string" ? shown : "";
  if (!TASK_READERS.has(tool)) {
    const output =
      asString(at(details, "file", "content")) ?? (tool === "Read" ? text.replace(/^ *\d+[\t→]/gm, "") : text);
    const exitCode = readNumber(/^\[exited with code (-?\d+)\]\s*$/m.exec(output.slice(-200))?.[1]);
    return { output, exitCode, running: exitCode === undefined || undefined };
  }
  const task = at(details, "task") ?? details;
  const status = asString(at(task, "status")) ?? /<status>(\w+)</.exec(text)?.[1] ?? "running";
  const exitCode = readNumber(at(task, "exitCode") ?? /<exit_code>(-?\d+)</.exec(text)?.[1]);
  const printed = ["output", "stdout", "stderr"].map((name) => insideElement(text, name) ?? asString(at(task, name)));
  const output = printed.filter(Boolean).join("\n").trim();
  return { output, exitCode, running: status === "running" || status === "pending" || undefined };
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

/** The message of an `api_error` record, which the client writes before each retry. */
export function apiErrorText(error: Json | undefined): string {
  const message = asString(error) ?? asString(at(error, "message")) ?? asString(at(error, "error", "error", "message"));
  return message ?? `API error ${asId(at(error, "status")) ?? ""}`.trim();
}
