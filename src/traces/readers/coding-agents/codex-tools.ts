import { type Json, type JsonObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { readBoolean, readNumber } from "../../../core/events/spelling.js";
import { asId, asString, at } from "../fields.js";
import type { ResultFields } from "../model-output.js";
import { toolRoles } from "./client-tools.js";

export const codexToolRole = toolRoles(
  {
    poll: ["write_stdin", "wait", "wait_agent", "list_agents", "sleep"],
    think: ["update_plan", "create_goal", "get_goal", "update_goal"],
    read: ["request_user_input", "request_permissions"],
    // These tools message the session's own agents, so they are not outward actions.
    write: ["send_input", "send_message", "followup_task"],
  },
  ["request_user_input", "request_permissions"],
);

const HEADER_LINE =
  /(?:Chunk ID: |Wall time:? |Original token count: |Total output lines: |Process running with |Script (?:completed|failed|running)|(?:Process exited with code|Exit code:) (-?\d{1,10})).*\n/y;
/** Some versions print the command first, which may run over many lines. */
const COMMAND_ECHO = /^Command: [\s\S]*?\n(?=Chunk ID: \w+\nWall time: )|^Command: .*\n(?=Wall time: )/;

/** How a result begins when a person, a rule or a hook refused the call, or it was cancelled. */
const REFUSALS = [
  /^(?:Command|Tool call) blocked by PreToolUse hook/,
  /^(?:(?:exec )?command |patch )?(?:rejected|aborted) by user/,
  /^aborted$/,
  /^Telltale stopped this run\./,
  /^(?:patch|write_stdin) rejected: /,
  /^user (?:rejected|cancelled) MCP tool call/,
  /^This action was rejected due to unacceptable risk/,
  /^`[\s\S]{0,10000}?` rejected: /,
  /^exec_command failed\b[\s\S]{0,10000}?\bRejected\(/,
];

/** The client could not carry the call out. */
const CLIENT_FAILURE =
  /^(?:unsupported (?:custom tool )?call: |failed to parse function arguments|apply_patch verification failed|(?:exec_command|write_stdin) failed|failed in sandbox)/;

/**
 * The outcome of a call, from what the model was shown. That text has no error flag, only a header in one of three
 * forms. `args` name the process that a `write_stdin` waits for.
 */
export function codexToolResult(shown: unknown, args?: unknown): ResultFields {
  if (typeof shown !== "string") return { output: shown };
  const wrapped = shown.startsWith("{") ? parseEmbeddedJson(shown) : undefined;
  const wrappedCode = readNumber(at(wrapped, "metadata", "exit_code"));
  if (wrappedCode !== undefined) return { output: at(wrapped, "output"), exitCode: wrappedCode };

  const { header, exitCode } = readHeader(shown);
  const rest = shown.slice(header.length);
  if (header !== "" && /^Output:(?:\n|$)/.test(rest)) {
    const ok = /^Script failed/m.test(header) ? false : undefined;
    return { output: rest.slice("Output:\n".length), exitCode, ok, ...jobIn(header, args) };
  }
  if (REFUSALS.some((refusal) => refusal.test(rest))) return { output: rest, blocked: true };
  // Polling a session that has ended is not a failure, just as a search that finds nothing is not.
  const over = /^write_stdin failed: Unknown process id (\d+)/.exec(shown)?.[1];
  if (over !== undefined) return { output: shown, ok: true, job: over };
  return CLIENT_FAILURE.test(shown) ? { output: shown, ok: false } : { output: shown };
}

/** The outcome in an event about a finished command, patch or MCP call, which the call's output may not show. */
export function reportedOutcome(report: JsonObject): ResultFields {
  if (report.status === "declined") return { blocked: true };
  const exitCode = readNumber(report.exit_code);
  if (exitCode !== undefined) return { exitCode };
  const result: Json | undefined = at(report.result, "Ok") ?? report.result;
  const hasFailed = report.status === "failed" || at(result, "Err") !== undefined || at(result, "isError") === true;
  return { ok: hasFailed ? false : readBoolean(report.success) };
}

/** The id of the subagent that a call started. */
export function spawnedAgent(tool: string, output: unknown): string | undefined {
  if (tool !== "spawn_agent" || typeof output !== "string") return undefined;
  return asString(at(parseEmbeddedJson(output), "agent_id"));
}

/** A command that outlives its call continues as a session. The last answer omits the session, so `args` give it. */
function jobIn(header: string, args: unknown): Pick<ResultFields, "job" | "running"> {
  const running = /^Process running with session ID (\d+)$/m.exec(header)?.[1];
  if (running !== undefined) return { job: running, running: true };
  const job = asId(at(typeof args === "string" ? parseEmbeddedJson(args) : (args as Json), "session_id"));
  return job === undefined ? {} : { job };
}

function readHeader(text: string): { header: string; exitCode?: number } {
  let length = COMMAND_ECHO.exec(text)?.[0].length ?? 0;
  let exitCode: number | undefined;
  HEADER_LINE.lastIndex = length;
  for (let line = HEADER_LINE.exec(text); line; line = HEADER_LINE.exec(text)) {
    length += line[0].length;
    exitCode ??= readNumber(line[1]);
  }
  return { header: text.slice(0, length), exitCode };
}
