import type { Json, JsonObject } from "../../../core/events/json.js";
import {
  endedProcesses,
  geminiToolResult,
  geminiToolRole,
  HAND_BACK_TOOL,
  handedBack,
} from "../../../traces/readers/coding-agents/gemini-cli-tools.js";
import { AFTER_STOP } from "../../../traces/readers/coding-agents/hook-messages.js";
import { asObjects, asString, at, contentText } from "../../../traces/readers/fields.js";
import type { Dialect, HookEvent } from "../dialect.js";
import { finalReply, toolUse, writeSharedInstruction } from "./claude-style.js";
import { Chats, type ChatsNotes } from "./gemini-cli-chats.js";

export const geminiCli: Dialect<ChatsNotes> = {
  client: "gemini-cli",
  projectVariable: "GEMINI_PROJECT_DIR",
  read(event, payload) {
    const isHandBack = payload.tool_name === HAND_BACK_TOOL;
    switch (event) {
      case "BeforeAgent":
        return { kind: "prompt", text: asString(payload.prompt) };
      case "BeforeTool":
        // A subagent ends by this call alone, so even one that is stopped must be able to make it.
        if (isHandBack) return finalReply(handedBack(payload.tool_input), payload);
        return { kind: "call", use: toolUse(payload, geminiToolRole) };
      case "AfterTool":
        return isHandBack ? undefined : readResult(payload);
      case "AfterAgent": {
        const text = asString(payload.prompt_response) ?? "";
        return finalReply(text === "[no response text]" ? "" : text, payload);
      }
      case "SessionEnd":
        return { kind: "sessionEnd" };
      default:
        return undefined;
    }
  },
  catchUp(hookEvent, payload, notes) {
    const hookEvents = new Chats(payload, notes).catchUp(hookEvent);
    const own = hookEvents.at(-1);
    if (own?.kind !== "result") return hookEvents;
    const ends = endedProcesses(own.use.tool, own.result.output);
    return hookEvents.toSpliced(
      -1,
      0,
      ...ends.map((end): HookEvent => ({ kind: "jobEnd", end, subagent: own.subagent })),
    );
  },
  showsResponse: (record) =>
    [record, ...asObjects(at(record.$set ?? record, "messages"))].some(({ type }) => type === "gemini"),
  nudgeEvents: ["AfterTool"],
  write(instruction, hookEvent, event) {
    const { action, message } = instruction;
    if (action === "nudge" && hookEvent.kind === "result" && hookEvent.result.ok === false) {
      // The client drops what is added to an error, but shows the reason of a denial in the error's place.
      const error = asString(hookEvent.result.output as Json) ?? "The call failed.";
      return { decision: "deny", reason: `${error}\n\n<hook_context>${message}</hook_context>` };
    }
    if (action === "nudge" || action === "warn") return writeSharedInstruction(instruction, hookEvent, event);
    const denial = { decision: "deny", reason: message };
    if (action !== "stop") return denial;
    // No hook can end a subagent, so a stopped one is asked to end itself.
    const advice = hookEvent.subagent ? ` ${AFTER_STOP} Call ${HAND_BACK_TOOL} now, and say why.` : "";
    return { ...(hookEvent.kind === "call" && denial), continue: false, stopReason: message + advice };
  },
  settings: {
    file: ".gemini/settings.json",
    allowsComments: true,
    events: ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"],
    // In a GitHub workflow, Gemini CLI withholds most variables from hooks.
    passedVariables: ["TELLTALE_URL", "TELLTALE_TOKEN", "TELLTALE_HOME", "XDG_DATA_HOME"],
    timeoutScale: 1000,
    nextStep: "Start Gemini CLI anew in this folder, and trust the folder if it asks.",
  },
};

function readResult(payload: JsonObject): HookEvent {
  const use = toolUse(payload, geminiToolRole);
  const content = at(payload.tool_response, "llmContent");
  const error = at(payload.tool_response, "error");
  const output = contentText(content) ?? content;
  // The model is shown the error's message, but a command's exit code may be in its output alone.
  const message = at(error, "message") ?? error;
  const shown = error ? (use.tool === "run_shell_command" && output) || message : output;
  const response = shown === undefined ? undefined : { [error ? "error" : "output"]: shown };
  return { kind: "result", use, result: geminiToolResult(use.tool, response, use.args) };
}
