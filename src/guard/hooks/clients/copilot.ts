import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../../../core/config/config-text.js";
import { type JsonObject, parseEmbeddedJson } from "../../../core/events/json.js";
import { copilotToolResult, copilotToolRole } from "../../../traces/readers/coding-agents/copilot/tools.js";
import { AFTER_STOP } from "../../../traces/readers/coding-agents/hook-messages.js";
import { asId, asObject, asString, at } from "../../../traces/readers/fields.js";
import type { Dialect, HookEvent, ToolUse } from "../dialect.js";
import { finalReply } from "./claude-style.js";
import { awaitTranscript, type EventsNotes, withTranscript } from "./copilot-events.js";
import { COPILOT_PROJECT_FILE, copilotHome, copilotUserFile, EVENT_VARIABLE } from "./copilot-files.js";
import { firstRecord } from "./transcript.js";

const ENDINGS = ["agentStop", "subagentStop", "sessionEnd"];

/** The events are named in camel case, because only then do the payloads call tools what the transcript calls them. */
export const copilot: Dialect<EventsNotes> = {
  client: "copilot",
  agentPrefix: "copilot-cli",
  projectVariable: "COPILOT_PROJECT_DIR",
  accept(payload, env) {
    // VS Code runs the same file of hooks, with payloads that name their event and tools of its own.
    if (payload.hook_event_name !== undefined || isSecondCopy(env)) return undefined;
    const [event, session] = [env[EVENT_VARIABLE], asId(payload.parentAgentId ?? payload.sessionId)];
    if (!event || !session) throw new TypeError(`the payload needs a "sessionId", and ${EVENT_VARIABLE} its event`);
    // A subagent's end comes twice, and only subagentStop has its reply.
    if (event === "agentStop" && payload.agentId !== undefined) return undefined;
    const path = asString(payload.transcriptPath) ?? join(copilotHome(env), "session-state", session, "events.jsonl");
    const isCurrent = ENDINGS.includes(event) && awaitTranscript(path, Number(payload.timestamp));
    return { ...payload, hook_event_name: event, session_id: session, transcript_path: path, isCurrent };
  },
  read(event, payload) {
    const hookEvent = readEvent(event, payload);
    return hookEvent && { ...hookEvent, subagent: asId(payload.agentId) };
  },
  catchUp: withTranscript,
  versionIn: (transcript) => asId(at(firstRecord(transcript), "data", "copilotVersion")),
  showsResponse: ({ type }) => type === "assistant.message",
  nudgeEvents: ["postToolUse", "postToolUseFailure"],
  write({ action, message }, { kind }): JsonObject {
    if (action === "warn") return { systemMessage: message };
    if (action === "challenge") return { decision: "block", reason: message };
    const told = action === "stop" ? `${message} ${AFTER_STOP} End your turn, and tell the user why.` : message;
    const output: JsonObject =
      kind === "call" ? { permissionDecision: "deny", permissionDecisionReason: told } : { additionalContext: told };
    return action === "stop" ? { ...output, systemMessage: message } : output;
  },
  // The client shows the person nothing of an answer, but it does show a line of progress before one.
  print: ({ systemMessage: message, ...answer }) =>
    [...(message ? [{ type: "progress", message }] : []), answer].map((line) => JSON.stringify(line)).join("\n"),
  settings: {
    file: COPILOT_PROJECT_FILE,
    events: ["userPromptSubmitted", "preToolUse", "postToolUse", "postToolUseFailure", "preCompact", ...ENDINGS],
    nextStep: "Start Copilot CLI anew in this folder, and trust the folder if it asks.",
  },
};

/** The client runs both the user's hooks and the project's. The user's do the work, because they need no trust. */
function isSecondCopy(env: Environment): boolean {
  const [folder, userFile] = [env.COPILOT_HOOK_DIR, copilotUserFile(env)];
  if (!folder || !existsSync(userFile) || !existsSync(join(folder, "telltale.json"))) return false;
  return realpathSync(folder) !== realpathSync(dirname(userFile));
}

function readEvent(event: string, payload: JsonObject): HookEvent | undefined {
  switch (event) {
    case "userPromptSubmitted":
      return { kind: "prompt", text: asString(payload.prompt) };
    case "preToolUse":
      // All calls of one response have the same time.
      return { kind: "call", use: { ...toolUse(payload), batch: asId(payload.timestamp) } };
    case "postToolUse": {
      const use = toolUse(payload);
      const outcome = at(payload.toolResult, "resultType") === "failure" ? "failure" : "success";
      const result = copilotToolResult(use.tool, at(payload.toolResult, "textResultForLlm"), outcome, use.args);
      return { kind: "result", use, result };
    }
    case "postToolUseFailure": {
      const use = toolUse(payload);
      return { kind: "result", use, result: copilotToolResult(use.tool, payload.error, "failure") };
    }
    case "preCompact":
      return { kind: "compaction" };
    case "agentStop":
    case "subagentStop":
      return finalReply(asString(payload.response), payload);
    case "sessionEnd":
      return { kind: "sessionEnd" };
    default:
      return undefined;
  }
}

function toolUse({ toolName, toolArgs }: JsonObject): ToolUse {
  const tool = asString(toolName);
  if (!tool) throw new TypeError('the payload has no "toolName"');
  // The arguments may come as JSON text. A patch is text that is not JSON.
  const args = (typeof toolArgs === "string" && asObject(parseEmbeddedJson(toolArgs))) || toolArgs;
  return { tool, args, ...copilotToolRole(tool) };
}
