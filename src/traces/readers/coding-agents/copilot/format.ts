import type { Json, JsonObject } from "../../../../core/events/json.js";
import { readNumber } from "../../../../core/events/spelling.js";
import { parseTime } from "../../../../core/events/time.js";
import { asId, asObject, asObjects, asString, at } from "../../fields.js";
import type { ResponseFields } from "../../model-output.js";
import { namesToolUse } from "../../unread-tools.js";
import { type ClientFile, clientFormat, type RecordReader } from "../client-file.js";
import { CHALLENGE } from "../hook-messages.js";
import type { Moment } from "../run-writer.js";
import type { Thread } from "../thread.js";
import { COPILOT_FINISH_TOOL, copilotToolResult, copilotToolRole, copilotUsage, hookGuidance } from "./tools.js";

const EVENT_TYPE = /^(?:session|user|assistant|tool|subagent|system|hook)\.[a-z_]+$/;
const HOOK_REMINDER = /<system_reminder>\n(Telltale .*)/;

/** The `events.jsonl` of a session, and what `--output-format json` prints. */
export const copilotCli = clientFormat({
  id: "copilot-cli",
  title: "GitHub Copilot CLI session",
  spansFiles: true,
  recognises: (value) =>
    EVENT_TYPE.test(asString(at(value, "type")) ?? "") &&
    asObject(at(value, "data")) !== undefined &&
    !at(value, "run"),
  reader,
});

function reader(file: ClientFile): RecordReader {
  /** A response's usage is written before its message. */
  const usages = new Map<Thread, ResponseFields>();
  return (record, { place }) => {
    const { type } = record;
    const data = asObject(record.data);
    const moment = { place, time: parseTime(record.timestamp) };
    if (data === undefined) return file.passOver(record, moment);
    if (type === "session.start")
      return file.begin({
        id: asId(data.sessionId),
        folder: asString(at(data.context, "cwd")),
        version: asId(data.copilotVersion),
      });
    const id = asId(record.id) ?? file.nextId();
    if (record.id !== undefined && !file.isNew(`${id} ${moment.time}`)) return;
    // Older versions know a subagent only by the call that started it.
    const subagent = asId(record.agentId ?? data.parentToolCallId);
    if (type === "subagent.completed") return file.closeSubagent(subagent ?? asId(data.toolCallId));
    const thread = file.thread(type === "subagent.failed" ? (subagent ?? asId(data.toolCallId)) : subagent);
    if (type === "session.usage_record") {
      usages.set(thread, copilotUsage(data.usage));
    } else if (type === "assistant.message") {
      readMessage(thread, data, id, usages.get(thread), moment);
      usages.delete(thread);
    } else {
      readEvent(thread, record, data, id, moment);
    }
  };
}

function readEvent(thread: Thread, record: JsonObject, data: JsonObject, id: string, moment: Moment): void {
  const { type } = record;
  if (type === "user.message") readUser(thread, data, id, moment);
  else if (type === "tool.execution_start") readStart(thread, data, moment);
  else if (type === "tool.execution_complete") readResult(thread, data, moment);
  else if (type === "system.notification") readNotification(thread, data.kind, id, moment);
  else if (type === "session.compaction_complete" && data.success !== false) thread.compacted(moment);
  else if (type === "session.error" && thread.isBusy) thread.modelFailed(id, asString(data.message) ?? "error", moment);
  else if (type === "subagent.failed") thread.end({ status: "error", error: asString(data.error) }, moment);
  else if (type === "abort" && thread.isBusy) thread.end({ status: "cancelled" }, moment);
  // Many other events repeat a call, such as those of hooks and permissions. An app's own calls are not the model's.
  else if (namesToolUse(type) && type !== "mcp_app.tool_call_complete") thread.passOver(record, moment);
}

/** A message has usually asked for the call already. A command that a person runs between two runs is left out. */
function readStart(thread: Thread, data: JsonObject, moment: Moment): void {
  const [tool, call] = [asString(data.toolName) ?? "", asId(data.toolCallId)];
  if (!thread.isBusy || thread.run?.openCall(call)) thread.leaveOutCall(call);
  else thread.run?.call({ tool, args: data.arguments, call }, copilotToolRole(tool), moment);
}

function readNotification(thread: Thread, kind: Json | undefined, id: string, moment: Moment): void {
  const job = asId(at(kind, "shellId"));
  if (job !== undefined) thread.jobEnded({ job, exitCode: readNumber(at(kind, "exitCode")) }, moment);
  if (!thread.isBusy) thread.pendingRun ??= { recordId: id, moment, trigger: asString(at(kind, "type")) };
}

function readUser(thread: Thread, data: JsonObject, id: string, moment: Moment): void {
  const source = asString(data.source) ?? "user";
  if (thread.run && asString(data.content)?.startsWith(CHALLENGE)) return;
  // Skills, hooks and the autopilot write to the model in the user's name.
  if (data.isAutopilotContinuation !== true && (source === "user" || source.startsWith("agent-") || !thread.run)) {
    thread.prompt(id, asString(data.content), moment, data.delivery === "steering");
    // A hook's answer to the prompt is added to what the model is sent.
    thread.run?.noteStop(HOOK_REMINDER.exec(asString(data.transformedContent) ?? "")?.[1], moment);
  }
}

function readMessage(
  thread: Thread,
  data: JsonObject,
  id: string,
  usage: ResponseFields | undefined,
  moment: Moment,
): void {
  const calls = asObjects(data.toolRequests).map((request) => {
    const tool = asString(request.name) ?? "";
    return { tool, args: request.arguments, call: asId(request.toolCallId), role: copilotToolRole(tool) };
  });
  const text = asString(data.content);
  const fields = { model: asString(data.model), outputTokens: readNumber(data.outputTokens), ...usage };
  // A response may be split into several messages.
  const key = data.apiCallId ? `${asId(data.interactionId)} ${asId(data.turnId)} ${asId(data.apiCallId)}` : id;
  thread.respond(key, { text, reasoning: asString(data.reasoningText), calls, ...fields }, moment);
  if (calls.length === 0) thread.passOver({ ...data, parentToolCallId: null }, moment);
}

function readResult(thread: Thread, data: JsonObject, moment: Moment): void {
  const call = asId(data.toolCallId);
  const { tool, args } = thread.run?.openCall(call) ?? {};
  thread.requireCall(call, moment);
  if (tool === undefined) return;
  const code = at(data.error, "code");
  const failure = code === "denied" || code === "rejected" ? code : "failure";
  const shown = at(data.result, "content") ?? at(data.error, "message");
  thread.result(
    { call, ...copilotToolResult(tool, shown, data.success === false ? failure : "success", args) },
    moment,
  );
  thread.run?.noteStop(hookGuidance(shown), moment);
  if (tool === COPILOT_FINISH_TOOL && data.success !== false) {
    thread.run?.expectEnding({ status: "ok", reply: asString(at(args as Json, "summary")) }, moment);
  }
}
