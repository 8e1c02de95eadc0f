import type { Json, JsonObject } from "../../../core/events/json.js";
import { asId, asObject, asString, at, contentText } from "../fields.js";
import {
  awaitsMore,
  besideBlocks,
  blocksOf,
  isToolResult,
  readBlock,
  readResponseFields,
  readToolResult,
} from "../model-apis/anthropic-blocks.js";
import { addWords, type ResponseFields } from "../model-output.js";
import { readQueuedPrompt, readUserTurn } from "./claude-code-prompts.js";
import { apiErrorText, claudeToolResult, claudeToolRole, endedTasks, startedSubagent } from "./claude-code-tools.js";
import type { Moment } from "./run-writer.js";
import type { Thread } from "./thread.js";
import type { Ending } from "./transcript-run.js";

/** Translates the records of one conversation: the person's, or one subagent's. */
export class ClaudeConversation {
  /** When the client asked the model again after an empty reply. A second empty reply leaves no record at all. */
  private emptyReplyRetry?: Moment;
  /** Whether the client has marked the turn's end, which it may do before it writes the last piece of the reply. */
  private isTurnOver = false;

  constructor(readonly thread: Thread) {}

  read(record: JsonObject, recordId: string, moment: Moment): void {
    const message = asObject(record.message);
    const mayGoOn = record.type === "assistant" && this.thread.run?.isLatestResponse(responseKey(record, recordId));
    if (this.isTurnOver && message) {
      if (!mayGoOn) this.thread.close();
      this.isTurnOver = mayGoOn === true;
    }
    if (record.type === "user" && message) this.readUser(record, message.content, recordId, moment);
    else if (record.type === "assistant" && message) this.readAssistant(record, message, recordId, moment);
    else if (record.type === "system") this.readSystem(record, moment);
    else if (record.type === "attachment") this.readAttachment(asObject(record.attachment) ?? {}, moment);
    else if (record.type === "cost-state") this.settleEmptyReply();
    if (message) this.thread.passOver(besideBlocks(message), moment);
  }

  gap(moment: Moment): void {
    this.thread.run?.add({ type: "gap" }, moment);
  }

  end(): void {
    this.thread.finish();
  }

  private readUser(record: JsonObject, content: Json | undefined, recordId: string, moment: Moment): void {
    const results = blocksOf(content).filter(isToolResult);
    for (const block of results) this.readResult(record, block, moment);
    const turn = readUserTurn(record, content);
    if (turn.kind === "interrupt") {
      if (this.thread.pendingRun) this.thread.start(this.thread.pendingRun);
      this.emptyReplyRetry = undefined;
      this.thread.end({ status: "cancelled" }, moment);
    } else if (results.length > 0) {
      this.thread.touch(moment);
    } else if (turn.kind === "prompt" || turn.kind === "command") {
      this.settleEmptyReply();
      const opening = { recordId, moment, input: turn.text };
      if (turn.kind === "prompt") this.thread.start(opening);
      else this.thread.pendingRun = opening;
    } else if (turn.kind === "notice") {
      if (!this.thread.isBusy) this.thread.pendingRun ??= { recordId, moment, trigger: turn.trigger };
      this.readNotification(turn.text, moment);
    } else if (turn.kind === "local-output") {
      this.thread.pendingRun = undefined;
    } else if (turn.kind === "empty-reply") {
      this.thread.runForResponse(recordId, moment).expectEnding(undefined, moment);
      this.emptyReplyRetry = moment;
    }
  }

  private readResult(record: JsonObject, block: JsonObject, moment: Moment): void {
    const { run } = this.thread;
    const { call, output, ok } = readToolResult(block);
    const { tool, args } = run?.openCall(call) ?? {};
    if (!run || tool === undefined) {
      this.thread.awaitCall(call, moment, () => this.readResult(record, block, moment));
      return;
    }
    const result = claudeToolResult(tool, output, ok === false, record.toolUseResult, args);
    const isDenied =
      typeof record.toolDenialKind === "string" || at(record.permissionDecision, "decision") === "reject";
    run.result(isDenied ? { call, output: result.output, blocked: true } : { call, ...result }, moment);
    const subagent = startedSubagent(tool, output, record.toolUseResult);
    if (subagent !== undefined) run.adopt(subagent);
  }

  private readAssistant(record: JsonObject, message: JsonObject, recordId: string, moment: Moment): void {
    const isApiError = record.isApiErrorMessage === true;
    // The client writes some messages in the model's name, such as a filler after an interrupt.
    if (message.model === "<synthetic>" && !isApiError) return;
    this.emptyReplyRetry = undefined;
    const run = this.thread.runForResponse(recordId, moment);
    if (isApiError) {
      run.expectEnding({ status: "error", error: contentText(message.content) }, moment);
      return;
    }
    const key = responseKey(record, recordId);
    const response = run.response(key, moment);
    mergeRepeatedFields(response, readResponseFields(message));
    for (const piece of blocksOf(message.content).map(readBlock)) {
      addWords(response, piece);
      if (piece.call) {
        run.call(piece.call, claudeToolRole(piece.call.tool, piece.call.args), moment);
        this.isTurnOver = false;
      }
      if (piece.result) run.result(piece.result, moment);
    }
    run.expectEnding(endingAfter(response, run.hasCalled), moment);
  }

  private readSystem(record: JsonObject, moment: Moment): void {
    const { run } = this.thread;
    if (record.subtype === "compact_boundary") {
      this.thread.compacted(moment);
    } else if (record.subtype === "local_command") {
      this.thread.pendingRun = undefined;
    } else if (record.subtype === "api_error") {
      if (this.thread.isBusy) run?.add({ type: "error", message: apiErrorText(record.error) }, moment);
    } else if (record.subtype === "stop_hook_summary" || record.subtype === "turn_duration") {
      this.settleEmptyReply();
      if (this.thread.isBusy) run?.expectEnding({ status: "ok" }, moment);
      // A Stop hook may send the model back to work, so only the turn's duration is final.
      if (record.subtype === "turn_duration") this.isTurnOver = true;
    }
  }

  private readAttachment(attachment: JsonObject, moment: Moment): void {
    const { run } = this.thread;
    const text = readQueuedPrompt(attachment);
    if (text !== undefined && !this.isTurnOver) run?.add({ type: "user_message", text }, moment);
    if (attachment.commandMode === "task-notification") this.readNotification(contentText(attachment.prompt), moment);
    if (attachment.type === "hook_stopped_continuation" && this.thread.isBusy) {
      run?.expectEnding({ status: "stopped", error: asString(attachment.message) }, moment);
    }
  }

  private readNotification(text: string | undefined, moment: Moment): void {
    for (const end of endedTasks(text ?? "")) this.thread.jobEnded(end, moment);
  }

  private settleEmptyReply(): void {
    if (this.emptyReplyRetry) this.thread.run?.expectEnding({ status: "ok", reply: "" }, this.emptyReplyRetry);
    this.emptyReplyRetry = undefined;
  }
}

/** Some gateways give every response the same id, so the request's id is part of the key. */
function responseKey(record: JsonObject, recordId: string): string {
  return `${asId(at(record.message, "id")) ?? recordId} ${asId(record.requestId ?? record.requestRef)}`;
}

/** Each record of a response repeats the usage known at that time, so the highest count is kept. */
function mergeRepeatedFields(response: ResponseFields, fields: ResponseFields): void {
  response.model ??= fields.model;
  response.finishReason = fields.finishReason ?? response.finishReason;
  for (const key of [
    "inputTokens",
    "cacheReadTokens",
    "cacheWriteTokens",
    "longCacheWriteTokens",
    "outputTokens",
  ] as const) {
    const count = fields[key];
    if (count !== undefined) response[key] = Math.max(count, response[key] ?? 0);
  }
}

/** Older versions write no stop reason, so there a text without calls is taken for the reply. */
function endingAfter({ text, finishReason }: ResponseFields, hasCalls: boolean): Ending | undefined {
  if (hasCalls || awaitsMore(finishReason)) return undefined;
  return text || finishReason !== undefined ? { status: "ok", reply: text ?? "" } : undefined;
}
