import type { EventFields } from "../../../core/events/event.js";
import type { Json, JsonObject } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { asId, asObjects, asString, at, contentText } from "../fields.js";
import type { ResultFields } from "../model-output.js";
import { unwrapped, withoutElements } from "../xml-elements.js";
import { toolRoles } from "./client-tools.js";

/** A subagent ends its work by calling this tool. */
export const HAND_BACK_TOOL = "complete_task";

export const geminiToolRole = toolRoles(
  {
    poll: ["read_background_output", "list_background_processes"],
    think: [
      "write_todos",
      "update_topic",
      "enter_plan_mode",
      "exit_plan_mode",
      HAND_BACK_TOOL,
      "tracker_create_task",
      "tracker_update_task",
      "tracker_get_task",
      "tracker_list_tasks",
      "tracker_add_dependency",
      "tracker_visualize",
    ],
    read: ["ask_user"],
    write: ["replace"],
  },
  ["ask_user", "exit_plan_mode"],
);

/** How a result begins when a person, a policy or a hook refused the call, or it was cancelled. */
const REFUSAL =
  /^(?:\[Operation Cancelled\]|Command was cancelled by user|Agent execution stopped by hook|Tool execution (?:blocked|denied|for "[^"]{0,300}" (?:denied|requires user confirmation)))/;

/** A file's text may open with "Error" without the tool having failed. */
const CONTENT_TOOLS = new Set(["read_file", "read_many_files", "grep_search", "search_file_content", "glob"]);

/** The lines after a command's output, from the last upward. Each may be missing. */
const SHELL_TRAILER = ["Process Group PGID", "Background PIDs", "Signal", "Exit Code"];

const BACKGROUNDED = /^Command (?:moved to background \(|is running in background\. )PID: (\d+)/;
const ENDED_PROCESS = /^- \[PID (\d+)\] EXITED: `[\s\S]{0,10000}?`(?: \(Exit Code: (-?\d+)\))?( \(Signal: \w+\))?$/gm;
const FINAL_STATUSES = new Set<Json | undefined>(["success", "error", "cancelled"]);

/** The outcome of a call as a chat records it. Undefined while the call has not ended. */
export function recordedResult(call: JsonObject): ResultFields | undefined {
  if (!FINAL_STATUSES.has(call.status)) return undefined;
  // A call's result may have been overwritten with the results of its whole batch.
  const responses = asObjects(call.result).flatMap((part) => part.functionResponse ?? []);
  const response = at(responses.find((each) => at(each, "id") === call.id) ?? responses[0], "response");
  const result = geminiToolResult(asString(call.name) ?? "", response, call.args);
  if (call.status === "cancelled") return { output: result.output, blocked: true };
  return call.status === "success" || result.blocked || result.exitCode ? result : { output: result.output, ok: false };
}

/** The outcome of a call, from the response that the model was shown: `{output}` or `{error}`. */
export function geminiToolResult(tool: string, response: Json | undefined, args?: unknown): ResultFields {
  const error = at(response, "error");
  const hasFailed = Boolean(error) && error !== "(none)";
  const shown = hasFailed ? error : (at(response, "output") ?? response);
  const text = asString(shown);
  if (text === undefined) return { output: shown, ok: hasFailed ? false : undefined };
  const output = unwrapped(withoutElements(text, "hook_context"), "untrusted_context");
  const isShell = tool === "run_shell_command";
  if ((hasFailed || isShell) && REFUSAL.test(output)) return { output, blocked: true };
  const started = isShell ? BACKGROUNDED.exec(output)?.[1] : undefined;
  // A background command's output never says whether the command has ended.
  const job = tool === "read_background_output" && !hasFailed ? asId(at(args as Json, "pid")) : started;
  if (job !== undefined) return { output, job, running: true };
  const exitCode = isShell ? readNumber(at(response, "exitCode")) : undefined;
  if (exitCode !== undefined) return { output, exitCode };
  const report = isShell ? shellReport(output) : undefined;
  if (report && (report.exitCode || !hasFailed)) return report;
  if (hasFailed) return { output: report?.output ?? output, ok: false };
  return { output, ok: CONTENT_TOOLS.has(tool) || undefined };
}

/** The background commands that have ended. Only the output of the tool that lists them shows this. */
export function endedProcesses(tool: string, output: unknown): EventFields["job_end"][] {
  if (tool !== "list_background_processes" || typeof output !== "string") return [];
  return [...output.matchAll(ENDED_PROCESS)].map(([, job = "", code, signal]) => ({
    job,
    exitCode: signal ? undefined : readNumber(code),
  }));
}

/** A subagent's reply, from the arguments with which it hands its work back. */
export function handedBack(args: Json | undefined): string | undefined {
  const reply = at(args, "result", "response") ?? at(args, "result") ?? args;
  return asString(reply) ?? JSON.stringify(reply);
}

/** A message's text without the model's thoughts. */
export function visibleText(content: Json | undefined): string {
  const parts = Array.isArray(content) ? content : [content ?? null];
  return contentText(parts.filter((part) => !at(part, "thought"))) ?? "";
}

/** Reads a command's outcome from its text, because even a failing command has the status "success". */
function shellReport(text: string): ResultFields | undefined {
  if (text.startsWith("Command was automatically cancelled")) return { output: text, ok: false };
  const heading = /^(?:Command: [\s\S]*?\n)?(?:Output|Stdout): /.exec(text);
  if (!heading) return undefined;
  let body = text.slice(heading[0].length);
  const trailer = new Map<string, string>();
  for (const label of SHELL_TRAILER) {
    const lineStart = body.lastIndexOf("\n");
    if (lineStart === -1 || !body.startsWith(`\n${label}: `, lineStart)) continue;
    trailer.set(label, body.slice(lineStart + label.length + 3));
    body = body.slice(0, lineStart);
  }
  const output = body
    .replace(/\nError: \(none\)$/, "")
    .replace(/\nStderr: \(empty\)$/, "")
    .replace(/^\(empty\)(?:\n|$)/, "");
  const exitCode = readNumber(trailer.get("Exit Code"));
  if (exitCode) return { output, exitCode };
  // Recent versions leave out a code of 0, but so does a command that a signal ended.
  return /^(?:0|\(none\))$/.test(trailer.get("Signal") ?? "0") ? { output, exitCode: 0 } : { output, ok: false };
}

/** Whether a user message is the summary that the client has put in place of its history. */
export function isSummary(text: string): boolean {
  return text.includes("<state_snapshot>") && text.trimEnd().endsWith("</state_snapshot>");
}
