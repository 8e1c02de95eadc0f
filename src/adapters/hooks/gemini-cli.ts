import type { JsonObject } from "../../events/json.js";
import { geminiToolResult, geminiToolRole } from "../../readers/coding-agents/gemini-cli-tools.js";
import { asString, at, contentText } from "../../readers/fields.js";
import { finalReply, toolUse, writeSharedOrder } from "./claude-style.js";
import type { Dialect, Happening } from "./dialect.js";

export const geminiCli: Dialect = {
  client: "gemini-cli",
  projectVariable: "GEMINI_PROJECT_DIR",
  read(event, payload) {
    switch (event) {
      case "BeforeAgent":
        return { kind: "prompt", text: asString(payload.prompt) };
      case "BeforeTool":
        return { kind: "call", use: toolUse(payload, geminiToolRole) };
      case "AfterTool":
        return readResult(payload);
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
  write(order, happening, event) {
    const { action, message } = order;
    if (action === "nudge" || action === "warn") return writeSharedOrder(order, happening, event);
    const denial = { decision: "deny", reason: message };
    if (action !== "stop") return denial;
    return { ...(happening.kind === "call" && denial), continue: false, stopReason: message };
  },
  settings: {
    file: ".gemini/settings.json",
    allowsComments: true,
    events: ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"],
    timeoutScale: 1000,
    nextStep: "Start Gemini CLI anew in this folder, and trust the folder if it asks.",
  },
};

function readResult(payload: JsonObject): Happening {
  const use = toolUse(payload, geminiToolRole);
  const content = at(payload.tool_response, "llmContent");
  const error = at(payload.tool_response, "error");
  const output = contentText(content) ?? content;
  // The error's own message is shorter than what the model is shown, and may lack the exit code.
  const shown = error ? output || (at(error, "message") ?? error) : output;
  const response = shown === undefined ? undefined : { [error ? "error" : "output"]: shown };
  return { kind: "result", use, result: geminiToolResult(use.tool, response) };
}
