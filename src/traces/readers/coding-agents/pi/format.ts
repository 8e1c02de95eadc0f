import type { Json, JsonObject } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { parseTime } from "../../../../core/events/time.js";
import { keyword } from "../../chat-message.js";
import { contentOutput } from "../../content-output.js";
import { asId, asObject, asObjects, asString, at, contentText } from "../../fields.js";
import { cacheTokens, sumOfTokens } from "../../model-output.js";
import { type ClientFile, clientFormat, type RecordReader } from "../client-file.js";
import type { Moment } from "../run-writer.js";
import type { Thread } from "../thread.js";
import { openclawDatabase } from "./database.js";
import { piToolResult, piToolRole } from "./tools.js";

/** In what `--mode json` prints, these repeat the message of a `message_end`. An extension's state may do so too. */
const REPEATS =
  /^(?:message_(?:start|update)|(?:turn|agent)_end|tool_execution_(?:start|update|end)|custom(?:_message)?|entry_appended)$/;
const OPENCLAW_AGENT = /[\\/]agents[\\/]([^\\/]+)[\\/](?:sessions[\\/][^\\/]+|agent[\\/]openclaw-agent\.sqlite)$/;

/** The sessions of pi, and of OpenClaw, which is built on it. */
export const pi = clientFormat({
  id: "pi",
  title: "pi or OpenClaw session",
  spansFiles: true,
  database: openclawDatabase,
  recognises(value) {
    const { type, id, cwd, message } = asObject(value) ?? {};
    if (type === "session") return typeof id === "string" && typeof cwd === "string";
    return type === "message" && (at(message, "role") === "toolResult" || at(message, "stopReason") !== undefined);
  },
  reader,
});

function reader(file: ClientFile): RecordReader {
  const openclawAgent = OPENCLAW_AGENT.exec(file.file.path)?.[1];
  return (record, { place }) => {
    const { type } = record;
    const message = type === "message" || type === "message_end" ? asObject(record.message) : undefined;
    const moment = { place, time: parseTime(record.timestamp ?? message?.timestamp) };
    const id = asId(record.id) ?? file.nextId();
    if (type === "session") {
      const folder = openclawAgent ?? asString(record.cwd);
      file.begin({ id, folder, client: openclawAgent === undefined ? "pi" : "openclaw" });
    } else if (record.id !== undefined && !file.isNew(`${id} ${moment.time}`)) {
      // A fork begins with a copy of its original.
    } else if (message) {
      if (type === "message_end") file.thread().hasHistory = true;
      readMessage(file.thread(), message, id, moment);
    } else if (type === "compaction" || (type === "compaction_end" && record.result)) {
      file.thread().compacted(moment);
    } else if (type === "custom_message" && !file.thread().isBusy) {
      file.thread().pendingRun ??= { recordId: id, moment, trigger: asString(record.customType) };
    } else if (!REPEATS.test(asString(type) ?? "")) {
      file.passOver(record, moment);
    }
  };
}

function readMessage(thread: Thread, message: JsonObject, id: string, moment: Moment): void {
  const role = keyword(message.role);
  // The calls of a response that broke off were never run, though OpenClaw may make up results for them.
  if (message.stopReason === "aborted" || message.stopReason === "error")
    for (const block of asObjects(message.content)) thread.leaveOutCall(asId(block.id));
  if (role === "toolresult") {
    const call = asId(message.toolCallId);
    const tool = thread.run?.openCall(call)?.tool ?? "";
    const result = piToolResult(tool, contentOutput(message.content), message.isError === true, message.details);
    thread.result({ call, ...result }, moment);
  } else if (message.stopReason === "aborted") {
    thread.end({ status: "cancelled" }, moment);
  } else if (message.stopReason === "error") {
    thread.modelFailed(id, asString(message.errorMessage) ?? "error", moment);
  } else if (role === "assistant") {
    // OpenClaw copies what it sends to a channel into the session, in the model's name.
    if (message.provider !== "openclaw") readResponse(thread, message, id, moment);
  } else {
    // An interrupt is recorded, so a prompt that comes while the model is at work steers it.
    if (role === "user") thread.prompt(id, contentText(message.content), moment, thread.run?.hasCalled);
    if (role !== "custom") thread.passOver(message, moment);
  }
}

function readResponse(thread: Thread, message: JsonObject, id: string, moment: Moment): void {
  const blocks = asObjects(message.content);
  const isCall = ({ type }: JsonObject): boolean => type === "toolCall";
  const calls = blocks.filter(isCall).map((block) => {
    const tool = asString(block.name) ?? "";
    return { tool, args: block.arguments, call: asId(block.id), role: piToolRole(tool, block.arguments) };
  });
  const usage = (...keys: string[]): Json | undefined => at(message.usage, ...keys);
  const response = {
    text: contentText(message.content),
    reasoning: contentText(blocks.map(({ thinking }) => thinking ?? null)),
    model: asString(message.model),
    finishReason: asString(message.stopReason),
    inputTokens: sumOfTokens(usage("input"), usage("cacheRead"), usage("cacheWrite")),
    ...cacheTokens(usage("cacheRead"), usage("cacheWrite")),
    outputTokens: readNumber(usage("output")),
    costUsd: readNumber(usage("cost", "total")) || undefined,
  };
  thread.respond(id, { ...response, calls }, moment);
  thread.passOver({ ...message, content: blocks.filter((block) => !isCall(block)) }, moment);
}
