import type { Json, JsonObject } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { asObject, asString, at, unquoted } from "../../fields.js";
import type { ResultFields } from "../../model-output.js";
import { toolRoles } from "../client-tools.js";

export const clineToolRole = toolRoles(
  {
    think: ["update_todo_list", "switch_mode", "focus_chain", "act_mode_respond", "summarize_task", "condense"],
    read: ["ask_followup_question", "ask_question"],
    write: ["replace_in_file", "apply_diff", "insert_content", "search_and_replace", "editor"],
  },
  ["ask_followup_question", "ask_question"],
);

/** The model replies by calling one of these tools. Each is given with the argument that holds the reply. */
export const REPLY_TOOLS = new Map([
  ["attempt_completion", "result"],
  ["plan_mode_respond", "response"],
  ["plan_mode_response", "response"],
  ["submit_and_exit", "summary"],
]);

const REFUSAL =
  /^(?:The user denied this operation|\{"status":"denied"|Skipping tool |Tool (?:\[\w+\] was not executed|was interrupted)|Task was interrupted before|The command was cancelled by the user|Access to .{1,500} is blocked by the \.)/;
const FAILURE =
  /^(?:The tool execution failed with|\{"status":"error"|Error executing |Missing value for required parameter|The command was terminated after |Command executed in [^\n]* Process terminated by signal )/;
/** Roo explains a failed edit in `error_details`, and gives a failed read in the place of the file's content. */
const FILE_FAILURE =
  /^(?:(?:[^\n]*\n\n)?<error_details>|(?:<files>\s*)?<file><path>[^<]*<\/path><error>|File: [^\n]*\nError: )/;
/** The lines before a command's output, which give its exit code if the terminal told it. */
const COMMAND_HEADER = /^Command (?:executed|failed)[^\n]*(?:\nExit code: -?\d+)?(?:\nOutput:\n|\n\n(?=Output \()|$)/;
const CONTENT_TOOLS = new Set(["read_file", "search_files", "list_files", "list_code_definition_names"]);

/** The outcome of a call, from what the model was shown. */
export function clineToolResult(tool: string, shown: Json | undefined, isError: boolean): ResultFields {
  const report = asObject(unquoted(shown));
  if (report && typeof report.success === "boolean" && "query" in report) return reportedResult(tool, report);
  const text = asString(shown)?.trim();
  if (text === undefined) return { output: shown, ok: isError ? false : undefined };
  if (REFUSAL.test(text)) return { output: text, blocked: true };
  if (isError || FAILURE.test(text) || FILE_FAILURE.test(text)) return { output: text, ok: false };
  const header = tool === "execute_command" ? COMMAND_HEADER.exec(text)?.[0] : undefined;
  if (header === undefined) return { output: text, ok: CONTENT_TOOLS.has(tool) || undefined };
  return { output: text.slice(header.length), exitCode: readNumber(/exit code:? (-?\d+)/i.exec(header)?.[1]) };
}

/** The tools of Cline's command line report on each command or file that they were given. */
function reportedResult(tool: string, { result, error, success }: JsonObject): ResultFields {
  if (tool !== "run_commands") return { output: success ? result : error, ok: success === true };
  const code = /^\[Command exited with code (-?\d+)\]\n?/.exec(asString(result) ?? "");
  if (code) return { output: String(result).slice(code[0].length), exitCode: Number(code[1]) };
  return success ? { output: result, exitCode: 0 } : { output: error, ok: false };
}

/** The arguments of each call that a use of a tool stands for. A list of commands is a call for each. */
export function argumentsOf(tool: string, input: Json | undefined): (Json | undefined)[] {
  const commands = tool === "run_commands" ? unquoted(at(input, "commands")) : undefined;
  if (commands) return [commands].flat().map((command) => asObject(command) ?? { command });
  // The model's checklist rides on any call, and would make two identical calls differ.
  const { task_progress: _progress, ...args } = asObject(input) ?? {};
  return [asObject(input) ? args : input];
}
