import { type Json, type JsonObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { readNumber } from "../../../core/events/spelling.js";
import { asArray, asId, asObject, asString, at } from "../fields.js";
import type { CallFields, ResultFields } from "../model-output.js";
import { codexToolResult, reportedOutcome } from "./codex-tools.js";

// Most of Codex's models call their tools from a script. The rollout holds the script, what it printed, and a report of
// each call that ended, while hooks see each call begin. This file works out the rest, for both the reader and the
// hooks.

export const SCRIPT_TOOL = "exec";

export interface CallOutcome {
  call: CallFields;
  result: ResultFields;
}

/** What the answer to a script says. */
export interface ScriptAnswer {
  /** Set while the script is still running. The model waits for it by this id. */
  cell?: string;
  /** The error that the script threw, as a call's result. */
  error?: ResultFields;
  /** Whether the error comes from a tool that was refused or could not be run. */
  isToolError: boolean;
  /** The results of commands that the script printed. */
  chunks: ResultFields[];
  whole: ResultFields;
}

export function readScriptAnswer(shown: unknown): ScriptAnswer {
  const whole = codexToolResult(shown);
  const cell = typeof shown === "string" ? /^Script running with cell ID (\S+)/.exec(shown)?.[1] : undefined;
  const text = typeof whole.output === "string" ? whole.output : "";
  const chunks = text.split("\n").flatMap((line) => (line.startsWith('{"chunk_id"') ? readChunk(line) : []));
  if (whole.blocked) return { error: whole, isToolError: true, chunks, whole };
  if (whole.ok !== false) return { cell, isToolError: false, chunks, whole };
  const thrown = codexToolResult(text.split("Script error:\n").at(-1));
  const isToolError = thrown.blocked === true || thrown.ok !== undefined;
  return { error: isToolError ? thrown : { output: thrown.output, ok: false }, isToolError, chunks, whole };
}

/** The running script that a `wait` call refers to, if any. */
export function awaitedScript<Script extends { cell?: string }>(
  scripts: Script[],
  { tool, args }: CallFields,
): Script | undefined {
  return tool === "wait" ? scripts.find(({ cell }) => cell && cell === at(args as Json, "cell_id")) : undefined;
}

/** Makes a call of the script itself, for a script that threw or whose calls are unknown. */
export function scriptAsCall(source: unknown, { error, chunks, whole }: ScriptAnswer): CallOutcome {
  const text = typeof source === "string" ? source : "";
  const tools = new Set(text.match(/\btools\.\w+/g));
  if (tools.size === 0 && !error && /\bsetTimeout\(/.test(text)) {
    const delay = readNumber(/\bsetTimeout\([^,]{1,40},\s*([\d_e]+)\s*\)/.exec(text)?.[1]?.replaceAll("_", ""));
    return { call: { tool: "sleep", args: delay ? { duration_ms: delay } : { script: text } }, result: whole };
  }
  if (tools.size !== 1 || !tools.has("tools.write_stdin")) {
    return { call: { tool: SCRIPT_TOOL, args: source }, result: error ?? whole };
  }
  // The last answer of a session no longer names it.
  const chunk = chunks.length === 1 ? chunks[0] : undefined;
  const polled = new Set([...text.matchAll(/\bsession_id["']?\s*:\s*(\d+)/g)].map(([, session]) => session));
  const job = chunk?.job ?? (polled.size === 1 ? [...polled][0] : undefined);
  return {
    call: { tool: "write_stdin", args: { script: text } },
    result: error ?? (chunk ? { ...chunk, job } : whole),
  };
}

/** The call that a rollout's report describes. Undefined for any other item. */
export function reportedCall(item: JsonObject): CallOutcome | undefined {
  const outcome = reportedOutcome(item);
  const call = asId(item.id);
  if (item.type === "CommandExecution") {
    // The shell and its flag come first.
    const cmd = asArray(item.command).at(-1) ?? item.command;
    const workdir = asString(item.cwd)?.replace(/^file:\/\//, "");
    const args = { cmd, ...(workdir && { workdir }) };
    return { call: { tool: "exec_command", args, call }, result: { ...outcome, output: item.aggregated_output } };
  }
  if (item.type === "FileChange") {
    const output = [item.stdout, item.stderr].filter(Boolean).join("\n");
    const ok = outcome.blocked ? undefined : (outcome.ok ?? true);
    return { call: { tool: "apply_patch", args: { patch: item.changes }, call }, result: { ...outcome, ok, output } };
  }
  if (item.type !== "McpToolCall") return undefined;
  const tool = `mcp__${asString(item.server)}__${asString(item.tool)}`;
  const output: Json | undefined = item.result ?? at(item.error, "message");
  return { call: { tool, args: item.arguments, call }, result: { ...outcome, output } };
}

function readChunk(line: string): ResultFields[] {
  const chunk = asObject(parseEmbeddedJson(line));
  const job = asId(chunk?.session_id);
  const running = job === undefined ? undefined : true;
  return chunk ? [{ output: chunk.output, exitCode: readNumber(chunk.exit_code), job, running }] : [];
}
