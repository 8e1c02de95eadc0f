import type { JsonObject } from "../../../core/events/json.js";
import { parseTime } from "../../../core/events/time.js";
import { asId, asObjects, asString, oneOrMany } from "../fields.js";
import type { ResponseFields } from "../model-output.js";
import { withoutElements } from "../xml-elements.js";
import {
  endedProcesses,
  geminiToolRole,
  HAND_BACK_TOOL,
  handedBack,
  isSummary,
  recordedResult,
  visibleText,
} from "./gemini-cli-tools.js";
import { geminiUsage } from "./gemini-cli-usage.js";
import { CHALLENGE } from "./hook-messages.js";
import type { Moment } from "./run-writer.js";
import type { Thread } from "./thread.js";
import type { TranscriptRun } from "./transcript-run.js";

/** The client's own words to the model, which it records as the user's. */
const INJECTED_TEXT = /^(?:<session_context>|\[?System: |Please continue\.$)/;
const INTERRUPTION = /^(?:Request cancelled\.|\[The previous response was interrupted)/;

/**
 * Translates the messages of one session. A message is written again as it changes, so its fields are replaced
 * while it is the latest, and each of its calls and results is taken the first time that it appears.
 */
export class GeminiConversation {
  /** After a summary, the client writes the history that it kept again, under new ids. */
  private isReplaying = false;

  constructor(
    private readonly thread: Thread,
    private readonly isSubagent: boolean,
    private readonly isNew: (id: string) => boolean,
  ) {}

  read(message: JsonObject, id: string, moment: Moment): void {
    const isNew = this.isNew(id);
    const text = visibleText(message.displayContent ?? message.content);
    if (message.type === "gemini" && (message.tokens || message.model)) this.isReplaying = false;
    if (this.isReplaying) return;
    if (isNew) this.thread.passOver(besideCalls(message), moment);
    if (message.type !== "user" && INTERRUPTION.test(text)) {
      if (isNew && this.thread.isBusy) this.thread.end({ status: "cancelled" }, moment);
    } else if (message.type === "gemini") {
      this.readModel(message, id, isNew, moment);
    } else if (isNew && message.type === "user") {
      this.readUser(message, text, id, moment);
    } else if (isNew && message.type === "error" && (this.thread.isBusy || text.startsWith("[API Error"))) {
      this.thread.run?.expectEnding({ status: "error", error: text }, moment);
    }
  }

  /** The client has finished rewriting its history. */
  endReplay(): void {
    this.isReplaying = false;
  }

  end(): void {
    this.thread.finish();
  }

  private readUser(message: JsonObject, text: string, recordId: string, moment: Moment): void {
    // Results are repeated in a user message.
    if (asObjects(message.content).some((part) => part.functionResponse !== undefined)) return;
    const input = withoutElements(text, "hook_context").trim();
    if (isSummary(input)) {
      this.thread.compacted(moment);
      this.isReplaying = true;
    } else if (input === "" || INJECTED_TEXT.test(input) || (this.isSubagent && this.thread.run)) {
      this.thread.touch(moment);
    } else if (visibleText(message.content).includes(CHALLENGE) && this.thread.run) {
      // The client hands a hook's objection to the model as a prompt, within the same turn. It may display the person's.
      this.thread.run.expectEnding(undefined, moment);
    } else if (/^[/?]/.test(input)) {
      this.thread.pendingRun = { recordId, moment, input };
    } else {
      this.thread.start({ recordId, moment, input });
    }
  }

  private readModel(message: JsonObject, id: string, isNew: boolean, moment: Moment): void {
    const calls = asObjects(message.toolCalls).map((call, index) => ({ call, id: asId(call.id) ?? `${id}:${index}` }));
    const newCalls = calls.filter((call) => this.isNew(`call ${call.id}`));
    const fields = responseFields(message);
    const isResponse = newCalls.length > 0 || fields.text !== undefined || Boolean(message.tokens);
    const run = isNew && isResponse ? this.thread.runForResponse(id, moment) : this.thread.run;
    if (!run) return;
    if (isResponse && (isNew || newCalls.length > 0 || run.isLatestResponse(id))) {
      Object.assign(run.response(id, moment), fields);
      // An empty string stands in until the calls are added. An empty reply is an empty list of parts.
      const isReply = calls.length === 0 && (fields.text !== undefined || Array.isArray(message.content));
      run.expectEnding(isReply ? { status: "ok", reply: fields.text ?? "" } : undefined, moment);
    }
    for (const { call, id } of newCalls) {
      const tool = asString(call.name) ?? "";
      run.call({ tool, args: call.args, call: id }, geminiToolRole(tool), moment);
    }
    for (const { call, id } of calls) this.readResult(run, call, id, moment);
  }

  private readResult(run: TranscriptRun, call: JsonObject, id: string, { place, time }: Moment): void {
    const tool = run.openCall(id)?.tool;
    const result = tool === undefined ? undefined : recordedResult(call);
    if (tool === undefined || result === undefined) return;
    const moment = { place, time: parseTime(call.timestamp) ?? time };
    for (const end of endedProcesses(tool, result.output)) this.thread.jobEnded(end, moment);
    run.result({ call: id, ...result }, moment);
    this.thread.touch(moment);

    const subagent = asId(call.agentId);
    if (subagent !== undefined) run.adopt(subagent);
    if (tool === HAND_BACK_TOOL && call.status === "success")
      run.expectEnding({ status: "ok", reply: handedBack(call.args) }, moment);
  }
}

/** The client's own parts for calls and results repeat what `toolCalls` says. */
function besideCalls(message: JsonObject): JsonObject {
  const content = oneOrMany(message.content).filter((part) => !part.functionCall && !part.functionResponse);
  return { ...message, content, toolCalls: message.type === "gemini" ? null : (message.toolCalls ?? null) };
}

function responseFields({ content, thoughts, tokens, model }: JsonObject): ResponseFields {
  const reasoning = asObjects(thoughts).map(({ subject, description }) =>
    [subject, description].filter((part) => asString(part)).join(": "),
  );
  return {
    text: visibleText(content) || undefined,
    reasoning: reasoning.join("\n") || undefined,
    ...geminiUsage(model, tokens),
  };
}
