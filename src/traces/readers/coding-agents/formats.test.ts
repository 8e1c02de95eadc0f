import { expect, it } from "vitest";
import { CODING_AGENT_FORMATS } from "./formats.js";

const claims = (value) => CODING_AGENT_FORMATS.filter((format) => format.recognises(value)).map(({ id }) => id);

it.each([
  [{ type: "summary", summary: "Cart", leafUuid: "u" }, "claude-code"],
  [{ type: "file-history-snapshot", messageId: "u" }, "claude-code"],
  [{ type: "not-yet-invented", sessionId: "s" }, "claude-code"],
  [{ type: "progress", uuid: "u", parentUuid: null }, "claude-code"],
  [{ type: "event_msg", payload: { type: "token_count" } }, "codex"],
  [{ sessionId: "s", projectHash: "h" }, "gemini-cli"],
  [{ id: "m", type: "gemini", content: "" }, "gemini-cli"],
])("recognises %j", (value, id) => expect(claims(value)).toEqual([id]));

it.each([
  ["Gemini CLI's logs.json", { sessionId: "s", messageId: 0, type: "user", message: "Go" }],
  ["a subagent's meta.json", { agentType: "general-purpose", toolUseId: "t" }],
  ["a workflow's journal", { type: "result", key: "k", agentId: "a" }],
  ["a saved tool result", { type: "text", text: "ok" }],
  ["an entry of the prompt history", { display: "Go", sessionId: "s", project: "/shop" }],
  ["a Telltale event", { type: "tool_call", tool: "ls", sessionId: "s", payload: {} }],
])("takes %s for no transcript", (_name, value) => expect(claims(value)).toEqual([]));
