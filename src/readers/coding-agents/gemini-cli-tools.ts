import type { Json } from "../../events/json.js";
import { readNumber } from "../../events/spelling.js";
import { asString, at } from "../fields.js";
import type { ResultFields } from "../model-output.js";
import { toolRoles } from "./client-tools.js";
import { unwrapped, withoutElements } from "./wrappers.js";

export const geminiToolRole = toolRoles(
  {
    poll: ["read_background_output", "list_background_processes"],
    think: [
      "write_todos",
      "update_topic",
      "enter_plan_mode",
      "exit_plan_mode",
      "complete_task",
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

/** The openings of results of calls that a person, a policy or a hook refused, or that were called off. */
const REFUSAL =
  /^(?:\[Operation Cancelled\]|Command was cancelled by user|Agent execution stopped by hook|Tool execution (?:blocked|denied|for "[^"]{0,300}" (?:denied|requires user confirmation)))/;

/** A file's text may open with "Error" without the tool having failed. */
const CONTENT_TOOLS = new Set(["read_file", "read_many_files", "grep_search", "search_file_content", "glob"]);

/** The lines after a command's output, from the last upward. Each may be missing. */
const SHELL_TRAILER = ["Process Group PGID", "Background PIDs", "Signal", "Exit Code"];

/** The outcome of a call, from the response that the model was shown: `{output}` or `{error}`. */
export function geminiToolResult(tool: string, response: Json | undefined): ResultFields {
  const error = at(response, "error");
  const hasFailed = Boolean(error) && error !== "(none)";
  const shown = hasFailed ? error : (at(response, "output") ?? response);
  const text = asString(shown);
  if (text === undefined) return { output: shown, ok: hasFailed ? false : undefined };
  const output = unwrapped(withoutElements(text, "hook_context"), "untrusted_context");
  const isShell = tool === "run_shell_command";
  if ((hasFailed || isShell) && REFUSAL.test(output)) return { output, blocked: true };
  const exitCode = isShell ? readNumber(at(response, "exitCode")) : undefined;
  if (exitCode !== undefined) return { output, exitCode };
  const report = isShell ? shellReport(output) : undefined;
  if (report && (report.exitCode || !hasFailed)) return report;
  if (hasFailed) return { output: report?.output ?? output, ok: false };
  return { output, ok: CONTENT_TOOLS.has(tool) || undefined };
}

/** A failing command has the status "success" like any other: only this text tells. */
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
