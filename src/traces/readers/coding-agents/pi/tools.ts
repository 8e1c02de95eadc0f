import type { Json } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { asId, at } from "../../fields.js";
import type { ResultFields } from "../../model-output.js";
import { type ToolRole, toolRoles } from "../client-tools.js";

// pi has `bash`, `read`, `edit` and `write`. OpenClaw adds the others, and calls its shell `exec`.

const roleByName = toolRoles(
  { poll: ["session_status", "sessions_yield"], think: ["update_plan"], write: ["sessions_send"] },
  [],
);

const CONTENT_TOOLS = new Set(["read", "grep", "find", "ls", "edit", "write"]);
const REFUSAL =
  /^(?:Tool execution was blocked|Operation aborted|Skipped due to queued user message)|(?:^|\n)Command aborted$/;
const EXIT_LINE = /(?:^|\n\n?)\(?(?:Command|Process) exited with code (-?\d+)[.)]?$/;
const TRAILER_CHARS = 60;

export function piToolRole(tool: string, args: Json | undefined): ToolRole {
  const action = tool === "process" ? at(args, "action") : undefined;
  return action === "poll" || action === "log" || action === "list" ? { toolKind: "poll" } : roleByName(tool);
}

/** The outcome of a call, from what the model was shown, the client's error flag and the tool's own `details`. */
export function piToolResult(
  tool: string,
  shown: Json | undefined,
  isError: boolean,
  details: Json | undefined,
): ResultFields {
  const text = typeof shown === "string" ? shown : "";
  if (isError && REFUSAL.test(text)) return { output: shown, blocked: true };
  if (tool !== "bash" && tool !== "exec" && tool !== "process") {
    const hasFailed = isError || at(details, "status") === "error";
    return { output: shown, ok: hasFailed ? false : CONTENT_TOOLS.has(tool) || undefined };
  }
  const job = asId(at(details, "sessionId"));
  if (job !== undefined && at(details, "status") === "running") return { output: shown, job, running: true };
  const exit = isError || tool !== "bash" ? EXIT_LINE.exec(text.slice(-TRAILER_CHARS)) : null;
  const output = exit ? text.slice(0, -exit[0].length) : shown;
  const exitCode = readNumber(at(details, "exitCode") ?? exit?.[1]) ?? (tool === "bash" && !isError ? 0 : undefined);
  return { output, exitCode, job, ok: isError && !exitCode ? false : undefined };
}
