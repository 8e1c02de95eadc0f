import type { Json, JsonObject } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { keyword } from "../../chat-message.js";
import { contentOutput } from "../../content-output.js";
import { asId, asObject, asObjects, asString, at, contentText } from "../../fields.js";
import { besideBlocks, blocksOf, isToolResult, isToolUse } from "../../model-apis/anthropic-blocks.js";
import { cacheTokens, type ResponseFields, sumOfTokens } from "../../model-output.js";
import { insideElement, withoutElements } from "../../xml-elements.js";
import type { Moment } from "../run-writer.js";
import type { Thread } from "../thread.js";
import { argumentsOf, clineToolResult, clineToolRole, REPLY_TOOLS } from "./tools.js";
import { withXmlCalls } from "./xml-calls.js";

const RESULT_HEADER = /^\[(\w+)(?: [\s\S]{0,20000}?)?\] Result:\s*/;
const NOT_RUN = /^(?:Skipping tool |Tool \[\w+\] was not executed)/;
/** The client's own words to the model, which it records as the user's. */
const INJECTED_TEXT =
  /^\s*(?:<environment_details>|\[(?:SYSTEM|ERROR|TASK RESUMPTION|NOTE)\]|# (?:TODO LIST|task_progress))/i;
const PROMPT_TAGS = ["task", "user_message", "feedback", "user_input"];

interface ToolUse {
  id: string | undefined;
  tool: string;
  calls: string[];
}

/** Translates one task. Results and the client's own notes are written as the user's messages, and open no run. */
export class ClineConversation {
  /** The tools that the latest response used and that have no result yet. */
  private open: ToolUse[] = [];

  constructor(private readonly thread: Thread) {}

  read(message: JsonObject, id: string, moment: Moment): void {
    const { kind, displayRole, displayOnly } = asObject(message.metadata) ?? {};
    for (const use of blocksOf(message.content).filter(isToolUse)) this.thread.leaveOutCall(asId(use.id));
    if (displayRole === "error") this.thread.modelFailed(id, contentText(message.content) ?? "error", moment);
    // The client shows these messages to the person, and never to the model.
    if (displayOnly === true) return;
    if (message.isSummary === true || kind === "compaction_summary") {
      this.thread.compacted(moment);
      return;
    }
    const role = keyword(message.role);
    if (role === "assistant") this.readResponse(message, id, moment);
    else if (role === "user" && !message.isTruncationMarker) this.readUser(message, id, moment);
    this.thread.passOver(role === "assistant" || role === "user" ? besideBlocks(message) : message, moment);
  }

  private readResponse(message: JsonObject, id: string, moment: Moment): void {
    const written = blocksOf(message.content);
    const blocks = written.some(isToolUse)
      ? written
      : written.flatMap((block): JsonObject[] =>
          block.type === "text" ? withXmlCalls(asString(block.text) ?? "") : [block],
        );
    const uses = blocks.filter(isToolUse).map((block, index) => {
      const tool = asString(block.name) ?? "";
      const calls = (REPLY_TOOLS.has(tool) ? [] : argumentsOf(tool, block.input)).map((args, part) => ({
        tool,
        args,
        call: `${id}-${index}-${part}`,
        role: clineToolRole(tool),
      }));
      return { block, tool, calls };
    });
    this.open = uses.map(({ block, tool, calls }) => ({
      id: asId(block.id),
      tool,
      calls: calls.map(({ call }) => call),
    }));
    const text = contentText(blocks.filter((block) => block.type === "text" && block.text)) ?? "";
    const reasoning = contentText(blocks.map((block) => block.thinking ?? (block.type === "reasoning" ? block : null)));
    const calls = uses.flatMap((use) => use.calls);
    const run = this.thread.respond(id, { text, reasoning, calls, ...usageOf(message) }, moment);
    for (const { tool, block } of uses) {
      const replyKey = REPLY_TOOLS.get(tool);
      if (replyKey) run.expectEnding({ status: "ok", reply: asString(at(block.input, replyKey)) }, moment);
      if (tool === "summarize_task" || tool === "condense") this.thread.compacted(moment);
    }
    if (text.endsWith("[Response interrupted by user]")) this.thread.end({ status: "cancelled" }, moment);
    if (text.endsWith("[Response interrupted by API Error]")) this.thread.modelFailed(id, "API error", moment);
  }

  private readUser(message: JsonObject, id: string, moment: Moment): void {
    const words: string[] = [];
    const blocks = blocksOf(message.content);
    for (const [index, block] of blocks.entries()) {
      const text = textOf(block);
      if (isToolResult(block)) {
        this.thread.requireCall(asId(block.tool_use_id), moment);
        this.answer(
          (use) => use.id === block.tool_use_id,
          contentOutput(block.content),
          block.is_error === true,
          words,
          moment,
        );
      } else if (RESULT_HEADER.test(text)) {
        const [header = "", tool = ""] = RESULT_HEADER.exec(text) ?? [];
        this.openIfUnseen(tool, id, moment);
        // Older versions put the header and the result in two blocks.
        const shown = text.slice(header.length) || textOf(blocks.splice(index + 1, 1)[0] ?? {});
        this.answer((use) => use.tool === tool || tool === "use_mcp_tool", shown, false, words, moment);
      } else if (NOT_RUN.test(text) || (index === 0 && this.isAwaited(text))) {
        this.answer(() => true, text, false, words, moment);
      } else if (text !== "") {
        words.push(text);
      }
    }
    const tagged = words.map(promptIn).find((prompt) => prompt !== undefined);
    const isAlone = words.length > 0 && !words.some((text) => INJECTED_TEXT.test(text)) && !this.thread.isBusy;
    const isResumed = words.some((text) => text.startsWith("[TASK RESUMPTION]"));
    if (tagged !== undefined || isAlone) this.thread.prompt(id, tagged ?? words.join("\n"), moment, !isResumed);
  }

  /** A message that follows a call opens with its result, also where the result's header is not known. */
  private isAwaited(text: string): boolean {
    const isOpen = this.open.some(({ calls }) => calls.length > 0);
    return isOpen && text !== "" && !INJECTED_TEXT.test(text) && promptIn(text) === undefined;
  }

  /** A result of a tool that is not known here shows that the text before it held a call. */
  private openIfUnseen(tool: string, id: string, moment: Moment): void {
    if (this.open.length > 0 || REPLY_TOOLS.has(tool)) return;
    this.thread.runForResponse(id, moment).call({ tool, call: id }, clineToolRole(tool), moment);
    this.open.push({ id: undefined, tool, calls: [id] });
  }

  /** What a person says on a reply or a refusal comes inside the result, and is added to `words`. */
  private answer(
    matches: (use: ToolUse) => boolean,
    content: Json | undefined,
    isError: boolean,
    words: string[],
    moment: Moment,
  ): void {
    const index = this.open.findIndex(matches);
    const [use] = index === -1 ? [] : this.open.splice(index, 1);
    const shown = typeof content === "string" ? content.replace(RESULT_HEADER, "") : content;
    const reports = asObjects(shown).filter((report) => "query" in report);
    if (!use?.calls.length && typeof shown === "string" && promptIn(shown) !== undefined) words.push(shown);
    for (const [part, call] of use?.calls.entries() ?? []) {
      const isOneEach = reports.length === use?.calls.length;
      const hasFailed = isError || (!isOneEach && reports.length > 0 && reports.every(({ success }) => !success));
      const result = clineToolResult(use?.tool ?? "", isOneEach ? reports[part] : shown, hasFailed);
      if (result.blocked && typeof shown === "string" && promptIn(shown) !== undefined) words.push(shown);
      this.thread.result({ call, ...result }, moment);
    }
  }
}

function textOf(block: JsonObject): string {
  return block.type === "text" ? withoutElements(asString(block.text) ?? "", "environment_details") : "";
}

function promptIn(text: string): string | undefined {
  const bare = text.replace(/<user_input [^<>]{0,200}>/, "<user_input>");
  return PROMPT_TAGS.map((tag) => insideElement(bare, tag)?.trim()).find((prompt) => prompt !== undefined);
}

/** The extension counts the cache apart from the prompt, and the command line within it. */
function usageOf(message: JsonObject): ResponseFields {
  const { tokens, inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, cost } =
    asObject(message.metrics) ?? {};
  return {
    model: asString(at(message.modelInfo, "id") ?? at(message.modelInfo, "modelId")),
    inputTokens: readNumber(inputTokens) ?? sumOfTokens(at(tokens, "prompt"), at(tokens, "cached")),
    ...cacheTokens(cacheReadTokens ?? at(tokens, "cached"), cacheWriteTokens),
    outputTokens: readNumber(outputTokens ?? at(tokens, "completion")),
    costUsd: readNumber(cost) || undefined,
  };
}
