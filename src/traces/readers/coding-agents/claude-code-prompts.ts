import type { Json, JsonObject } from "../../../core/events/json.js";
import { asString, at, contentText } from "../fields.js";
import { blocksOf } from "../model-apis/anthropic-blocks.js";
import { insideElement, withoutElements } from "../xml-elements.js";

/** What the text of a `user` record means. Most such records come from the client, not from a person. */
type UserTurn =
  | { kind: "prompt" | "command"; text: string | undefined }
  | { kind: "notice"; trigger: string; text?: string }
  | { kind: "interrupt" | "local-output" | "empty-reply" | "context" };

export function readUserTurn(record: JsonObject, content: Json | undefined): UserTurn {
  const text = userText(content);
  if (text.startsWith("[Request interrupted by user")) return { kind: "interrupt" };
  if (text.startsWith("[Your previous response had no visible output")) return { kind: "empty-reply" };
  if (text.startsWith("<task-notification>")) return { kind: "notice", trigger: "task-notification", text };
  if (/^<(?:local-command-std|bash-(?:input|stdout|stderr)>)/.test(text)) return { kind: "local-output" };
  // A parent's message starts a new run of a subagent, unless the subagent is still working.
  if (at(record.origin, "kind") === "coordinator") return { kind: "notice", trigger: "subagent" };
  if (record.promptSource === "system" || (record.isMeta === true && record.turnOrigin !== undefined)) {
    return { kind: "notice", trigger: asString(at(record.origin, "kind")) ?? asString(record.turnOrigin) ?? "system" };
  }
  if (record.isMeta === true || record.isCompactSummary === true || text.startsWith("<local-command-")) {
    return { kind: "context" };
  }
  if (/^<command-(?:name|message)>/.test(text)) {
    // A skill that the model loads is recorded as a command too.
    const typed = typedCommand(text);
    return typed.startsWith("/") && !record.sourceToolUseID ? { kind: "command", text: typed } : { kind: "context" };
  }
  if (text !== "") return { kind: "prompt", text };
  const hasAttachment = blocksOf(content).some(({ type }) => type === "image" || type === "document");
  return hasAttachment ? { kind: "prompt", text: undefined } : { kind: "context" };
}

/** What a person typed while the agent was working, if that is what the attachment holds. */
export function readQueuedPrompt(attachment: JsonObject): string | undefined {
  if (attachment.type !== "queued_command" || (attachment.commandMode ?? "prompt") !== "prompt") return undefined;
  if ((at(attachment.origin, "kind") ?? "human") !== "human") return undefined;
  const turn = readUserTurn(attachment, attachment.prompt);
  return turn.kind === "prompt" ? turn.text : undefined;
}

function userText(content: Json | undefined): string {
  return withoutElements(contentText(content) ?? "", "system-reminder", "ide_opened_file", "ide_selection").trim();
}

function typedCommand(text: string): string {
  const name = insideElement(text, "command-name") ?? "";
  return `${name} ${insideElement(text, "command-args") ?? ""}`.trim();
}
