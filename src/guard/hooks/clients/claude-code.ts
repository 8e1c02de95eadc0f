import type { Json, JsonObject } from "../../../core/events/json.js";
import {
  apiErrorText,
  claudeToolResult,
  claudeToolRole,
  endedTasks,
} from "../../../traces/readers/coding-agents/claude-code-tools.js";
import { asId, asObjects, asString, at, contentText } from "../../../traces/readers/fields.js";
import type { Dialect, HookEvent, ToolOutcome } from "../dialect.js";
import { readSharedEvent, toolUse, writeSharedInstruction } from "./claude-style.js";
import { type TranscriptNotes, transcribedEvents } from "./claude-transcript.js";
import { hasOwnCopilotHooks, isCopilotSubagentStart, isFromCopilot, readCopilotEvent } from "./copilot-as-claude.js";
import { lastRecords } from "./transcript.js";

const NOTIFICATION = "task-notification";

export const claudeCode: Dialect<TranscriptNotes> = {
  client: "claude-code",
  projectVariable: "CLAUDE_PROJECT_DIR",
  accept: (payload, env) => (isCopilotSubagentStart(payload) || hasOwnCopilotHooks(payload, env) ? undefined : payload),
  read(event, payload) {
    const hookEvent =
      readCopilotEvent(event, payload) ??
      readOwnEvent(event, payload) ??
      readSharedEvent(event, payload, claudeToolRole);
    return hookEvent && { ...hookEvent, subagent: asId(payload.agent_id), turn: asId(payload.prompt_id) };
  },
  catchUp(hookEvent, payload, notes) {
    const transcript = asString(payload.transcript_path);
    if (hookEvent.kind === "sessionEnd") return [...failureIn(lastRecords(transcript)), hookEvent];
    if (hookEvent.kind === "cutShort" && hookEvent.status === "error" && hookEvent.subagent === undefined)
      return [...lastRetries(lastRecords(transcript)), hookEvent];
    const earlier = transcribedEvents(hookEvent, payload, notes);
    if (hookEvent.kind !== "prompt" || hookEvent.trigger !== NOTIFICATION) return [...earlier, hookEvent];
    const ends = endedTasks(asString(payload.prompt) ?? "");
    return [
      ...earlier,
      ...ends.map((end): HookEvent => ({ kind: "jobEnd", end, subagent: hookEvent.subagent })),
      hookEvent,
    ];
  },
  versionIn: (transcript) => asId(lastRecords(transcript).findLast(({ version }) => version)?.version),
  showsResponse: (record) => record.type === "assistant" || record.isCompactSummary === true,
  nudgeEvents: ["PostToolUse", "PostToolUseFailure", "PostToolBatch"],
  write(instruction, hookEvent, event, payload) {
    if (instruction.action === "nudge" && isFromCopilot(payload)) return { additionalContext: instruction.message };
    // A stop denies too, or the pending tool would still run.
    const output = writeSharedInstruction(instruction, hookEvent, event);
    return instruction.action === "stop" ? { ...output, continue: false, stopReason: instruction.message } : output;
  },
  settings: {
    file: ".claude/settings.json",
    localFile: ".claude/settings.local.json",
    allowsComments: false,
    events: [
      "UserPromptSubmit",
      "PreToolUse",
      "PostToolUse",
      "PostToolUseFailure",
      "PostToolBatch",
      "SubagentStart",
      "SubagentStop",
      "PreCompact",
      "Stop",
      "StopFailure",
      "Interrupt",
      "SessionEnd",
    ],
    timeoutScale: 1,
    nextStep: "Start Claude Code anew in this folder. /hooks lists the hooks.",
  },
};

function readOwnEvent(event: string, payload: JsonObject): HookEvent | undefined {
  switch (event) {
    case "UserPromptSubmit":
      return asString(payload.prompt)?.startsWith(`<${NOTIFICATION}>`)
        ? { kind: "prompt", trigger: NOTIFICATION }
        : undefined;
    case "PostToolUse": {
      const use = toolUse(payload, claudeToolRole);
      const response = payload.tool_response;
      const result = claudeToolResult(use.tool, shownOf(response), false, response, use.args);
      // An interrupted command has no exit code, and must not pass for a success.
      return { kind: "result", use, result: at(response, "interrupted") === true ? { output: result.output } : result };
    }
    case "PostToolUseFailure": {
      const use = toolUse(payload, claudeToolRole);
      if (payload.is_interrupt === true) return { kind: "result", use, result: { blocked: true }, isInterrupt: true };
      return { kind: "result", use, result: claudeToolResult(use.tool, payload.error, true, undefined, use.args) };
    }
    case "PostToolBatch":
      return { kind: "batchEnd", outcomes: asObjects(payload.tool_calls).map(batchOutcome) };
    case "StopFailure":
      return { kind: "cutShort", status: "error", error: asString(payload.error_details) ?? asString(payload.error) };
    case "Interrupt":
      return { kind: "cutShort", status: "cancelled" };
    case "SessionEnd":
      // A headless session ends with the reason "other". One at a terminal has already shown why it was stopped.
      return { kind: "sessionEnd", hidesStop: payload.reason === "other" };
    default:
      return undefined;
  }
}

/** `claude -p` may exit before StopFailure has run, but it waits for SessionEnd. */
function failureIn(records: JsonObject[]): HookEvent[] {
  const last = records.findLast(({ type }) => type === "user" || type === "assistant");
  if (last?.isApiErrorMessage !== true) return [];
  return [
    ...lastRetries(records),
    { kind: "cutShort", status: "error", error: contentText(at(last.message, "content")) },
  ];
}

/** No hook fires while the client retries a request, so its errors are taken from the transcript once it gives up. */
function lastRetries(records: JsonObject[]): HookEvent[] {
  const start = records.findLastIndex(({ message, isApiErrorMessage }) => message && !isApiErrorMessage) + 1;
  const retries = records.slice(start).filter(({ subtype }) => subtype === "api_error");
  return retries.map(({ error }) => ({ kind: "modelError", message: apiErrorText(error) }));
}

/** The response is the tool's own structure, with ids and timings that the model never sees. */
function shownOf(response: Json | undefined): Json | undefined {
  const stdout = asString(at(response, "stdout"));
  if (stdout !== undefined) return [stdout, asString(at(response, "stderr"))].filter(Boolean).join("\n");
  const parts = Array.isArray(response) ? response : at(response, "content");
  const isText = Array.isArray(parts) && parts.every((part) => at(part, "type") === "text");
  return (isText && at(response, "isError") !== true ? contentText(parts) : undefined) ?? response;
}

/** A batch has no error flags: only the text tells a refused call, or an invalid one. */
function batchOutcome(call: JsonObject): ToolOutcome & { isInvalid: boolean } {
  const use = toolUse(call, claudeToolRole);
  const shown = contentText(call.tool_response);
  const asError = claudeToolResult(use.tool, shown, true);
  const isInvalid = !asError.blocked && shown?.startsWith("<tool_use_error>") === true;
  return { use, result: isInvalid || asError.blocked ? asError : { output: shown }, isInvalid };
}
