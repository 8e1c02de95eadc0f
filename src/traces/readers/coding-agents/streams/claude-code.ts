import type { JsonObject } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { parseTime } from "../../../../core/events/time.js";
import { asId, asObject, asObjects, asString, contentText } from "../../fields.js";
import { namesToolUse } from "../../unread-tools.js";
import { ClaudeConversation } from "../claude-code-conversation.js";
import { type ClientFile, clientFormat, type RecordReader } from "../client-file.js";
import type { Moment } from "../run-writer.js";
import type { Thread } from "../thread.js";

/** What `claude -p --output-format stream-json` prints, and the messages of the Agent SDK. They lack the prompt. */
export const claudeCodeStream = clientFormat({
  id: "claude-code-stream",
  title: "Claude Code's stream-json",
  client: "claude-code",
  recognises(value) {
    const { type, subtype, session_id, message, num_turns } = asObject(value) ?? {};
    if (typeof session_id !== "string") return false;
    if (type === "assistant" || type === "user") return asObject(message) !== undefined;
    return (type === "system" && subtype === "init") || (type === "result" && num_turns !== undefined);
  },
  reader,
});

function reader(file: ClientFile): RecordReader {
  const conversations = new WeakMap<Thread, ClaudeConversation>();
  return (record, { place }) => {
    const { type, subtype } = record;
    const moment = { place, time: parseTime(record.timestamp ?? record.written_at) };
    const id = asId(record.uuid) ?? file.nextId();
    if (record.session_id)
      file.begin({
        id: asId(record.session_id),
        folder: asString(record.cwd),
        version: asId(record.claude_code_version),
        hasHistory: true,
      });
    if (type !== "user" && type !== "assistant" && type !== "system" && type !== "result") {
      // The pieces of a message that is being written come again in the whole message.
      return record.session_id && !namesToolUse(type) ? undefined : file.passOver(record, moment);
    }
    const thread = file.thread(asId(record.parent_tool_use_id));
    if (type === "result") return readResult(thread, record, id, moment);
    if (subtype === "api_retry")
      return thread.modelFailed(id, `API error ${asId(record.error_status) ?? ""}`.trim(), moment);
    if (subtype === "task_notification") return readTaskEnd(file, record, moment);
    const conversation = conversations.get(thread) ?? new ClaudeConversation(thread);
    conversations.set(thread, conversation);
    conversation.read(asTranscribed(record), id, moment);
    for (const call of asObjects(asObject(record.message)?.content).flatMap((block) => asId(block.tool_use_id) ?? [])) {
      if (asObject(record.tool_use_result)?.isAsync !== true) file.closeSubagent(call);
    }
  };
}

/** The stream spells some fields of a transcript's record in its own way. */
function asTranscribed(record: JsonObject): JsonObject {
  return {
    ...record,
    toolUseResult: record.tool_use_result ?? null,
    permissionDecision: asObjects(record.tool_result_meta)[0]?.permission_decision ?? null,
    isApiErrorMessage: record.is_api_error_message === true || typeof record.error === "string",
    isMeta: record.isSynthetic ?? null,
  };
}

function readTaskEnd(file: ClientFile, record: JsonObject, moment: Moment): void {
  file.closeSubagent(asId(record.tool_use_id));
  const job = asId(record.task_id);
  const exitCode = readNumber(/exit code (-?\d+)\)?$/.exec(asString(record.summary) ?? "")?.[1]);
  if (job !== undefined && record.output_file) file.thread().jobEnded({ job, exitCode }, moment);
}

function readResult(thread: Thread, record: JsonObject, id: string, moment: Moment): void {
  const { subtype, result, terminal_reason: reason } = record;
  // With `--output-format json` and no `--verbose`, the result is all that there is.
  if (!thread.run && (readNumber(record.num_turns) ?? 0) > 0)
    thread.runForResponse(id, moment).add({ type: "gap" }, moment);
  const cause = `${asString(subtype)} ${asString(reason)}`;
  const error = asString(result) || contentText(record.errors) || asString(reason ?? subtype);
  if (/error_max_|hook/.test(cause)) thread.end({ status: "stopped", error }, moment);
  else if (cause.includes("aborted")) thread.end({ status: "cancelled" }, moment);
  else if (record.is_error === true || subtype !== "success") thread.end({ status: "error", error }, moment);
  else thread.end({ status: "ok", reply: asString(result) }, moment);
}
