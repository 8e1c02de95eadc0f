import type { Json } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { asId, at } from "../../fields.js";
import { cacheTokens, type ResponseFields, type ResultFields } from "../../model-output.js";
import { toolRoles } from "../client-tools.js";

/** In autopilot, the model ends its work by calling this tool, whose `summary` is its reply. */
export const COPILOT_FINISH_TOOL = "task_complete";

export const copilotToolRole = toolRoles(
  {
    poll: ["read_bash", "read_powershell", "list_bash", "list_powershell", "read_agent", "list_agents"],
    // `sql` works on the session's own database of to-dos.
    think: ["report_intent", "update_todo", "think", "sql", "exit_plan_mode", COPILOT_FINISH_TOOL],
    read: ["ask_user", "view"],
    // These tools talk to the session's own shells and agents, so they are not outward actions.
    write: ["write_bash", "write_powershell", "write_agent"],
  },
  ["ask_user", "exit_plan_mode"],
);

const SHELL_TOOL = /^(?:read_|write_)?(?:bash|powershell)$/;
const CONTENT_TOOLS = new Set(["view", "grep", "rg", "glob", "edit", "create"]);
const ENDED = /(?:^|\n)<(?:shellId: (\S+) completed|(?:command with id: \S+ )?exited) with exit code (-?\d+)>\s*$/;
const RUNNING =
  /(?:^|\n)<command (?:started in [a-z ]*background )?with (?:shellId|sessionId|id): ([^\s>]+)[^<>]*>\s*$/;
const TRAILER_CHARS = 1000;
/** What a hook adds to a result is no part of what the tool gave. */
const HOOK_GUIDANCE = /\n\nTool "[^"\n]*" succeeded\. Additional guidance from postToolUse hooks:\n/;

/** What a hook added to a result. */
export function hookGuidance(content: unknown): string | undefined {
  return typeof content === "string" ? content.split(HOOK_GUIDANCE, 2)[1] : undefined;
}

/** How the client says that a call ended. A refusal comes from a person, a rule or a hook. */
export type CopilotOutcome = "success" | "failure" | "denied" | "rejected";

/** The outcome of a call, from what the model was shown. A command that fails is a `success` too. */
export function copilotToolResult(
  tool: string,
  content: unknown,
  outcome: CopilotOutcome,
  args?: unknown,
): ResultFields {
  const shown = typeof content === "string" ? content.split(HOOK_GUIDANCE, 1)[0] : content;
  if (outcome === "denied" || outcome === "rejected") return { output: shown, blocked: true };
  if (outcome === "failure") return { output: shown, ok: false };
  if (!SHELL_TOOL.test(tool) || typeof shown !== "string")
    return { output: shown, ok: CONTENT_TOOLS.has(tool) || undefined };
  // The last line names the shell, which differs from call to call, so it is left out of the output.
  const tail = shown.slice(-TRAILER_CHARS);
  const running = RUNNING.exec(tail);
  if (running) return { output: shown.slice(0, -running[0].length), job: running[1], running: true };
  const ended = ENDED.exec(tail);
  if (!ended) return { output: shown };
  const job = tool.includes("_")
    ? (ended[1] ?? asId(at(args as Json, "shellId") ?? at(args as Json, "sessionId")))
    : undefined;
  return { output: shown.slice(0, -ended[0].length), exitCode: Number(ended[2]), job };
}

export function copilotUsage(usage: Json | undefined): ResponseFields {
  return {
    inputTokens: readNumber(at(usage, "inputTokens")),
    ...cacheTokens(at(usage, "cacheReadTokens"), at(usage, "cacheWriteTokens")),
    outputTokens: readNumber(at(usage, "outputTokens")),
  };
}
