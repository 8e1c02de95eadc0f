import type { JsonObject } from "../../../../core/events/json.js";
import { contentOutput } from "../../content-output.js";
import { asId, asObject, asObjects, asString, at } from "../../fields.js";
import { readUsage } from "../../model-apis/responses-items.js";
import type { CallFields } from "../../model-output.js";
import { type ClientFile, clientFormat, type RecordReader } from "../client-file.js";
import { codexToolRole, reportedOutcome } from "../codex-tools.js";
import type { Moment } from "../run-writer.js";
import type { Thread } from "../thread.js";

/** What `codex exec --json` prints. It has no prompt, no times and no model, and the usage only of a whole turn. */
export const codexStream = clientFormat({
  id: "codex-stream",
  title: "Codex's exec --json",
  client: "codex",
  recognises: (value) =>
    (at(value, "type") === "thread.started" && typeof at(value, "thread_id") === "string") ||
    (at(value, "type") === "item.completed" && asObject(at(value, "item")) !== undefined),
  reader,
});

function reader(file: ClientFile): RecordReader {
  /** The stream does not mark responses, so a new one is taken to begin after each result and each message. */
  let response = file.nextId();
  let isAnswered = false;
  return (record, { place }) => {
    const moment = { place };
    const item = asObject(record.item);
    if (record.type === "thread.started") return file.begin({ id: asId(record.thread_id), hasHistory: true });
    const thread = file.thread();
    if (record.type === "turn.started") {
      thread.start({ recordId: file.nextId(), moment });
    } else if (record.type === "turn.completed") {
      const run = thread.runForResponse(response, moment);
      Object.assign(run.response(response, moment), readUsage(record.usage));
      thread.end(run.ending ?? { status: "ok" }, moment);
    } else if (record.type === "turn.failed") {
      thread.end({ status: "error", error: asString(at(record.error, "message")) }, moment);
    } else if (record.type === "error") {
      thread.modelFailed(response, asString(record.message) ?? "error", moment);
    } else if (item) {
      const isCompleted = record.type === "item.completed";
      const call = callOf(item);
      const isNew = call
        ? !thread.run?.openCall(call.call) && !(isCompleted && item.type === "todo_list")
        : isWords(item) && isCompleted;
      if (isNew && (isAnswered || (!call && thread.run?.ending))) [response, isAnswered] = [file.nextId(), false];
      if (isNew && call) thread.respond(response, { calls: [{ ...call, role: codexToolRole(call.tool) }] }, moment);
      else if (isNew)
        thread.respond(response, { [item.type === "reasoning" ? "reasoning" : "text"]: asString(item.text) }, moment);
      else if (!call) thread.passOver(item, moment);
      // A to-do list stays in progress until the turn ends, though each change to it is a call of its own.
      if (call && (isCompleted || item.type === "todo_list"))
        isAnswered = readResult(thread, item, moment) || isAnswered;
    } else {
      thread.passOver(record, moment);
    }
  };
}

function isWords({ type }: JsonObject): boolean {
  return type === "agent_message" || type === "reasoning";
}

function callOf(item: JsonObject): CallFields | undefined {
  const call = asId(item.id);
  switch (item.type) {
    case "command_execution":
      return { call, tool: "exec_command", args: { cmd: item.command } };
    case "file_change":
      // The stream names the files and leaves out the patch. As arguments, they would make different patches look alike.
      return { call, tool: "apply_patch" };
    case "mcp_tool_call":
      return { call, tool: `mcp__${asString(item.server)}__${asString(item.tool)}`, args: item.arguments };
    case "collab_tool_call":
      return {
        call,
        tool: asString(item.tool) ?? "",
        args: { prompt: item.prompt, targets: item.receiver_thread_ids },
      };
    case "web_search":
      return { call, tool: "web_search", args: item.query ? { query: item.query } : undefined };
    case "todo_list": {
      const plan = asObjects(item.items).map(({ text, completed }) => ({
        step: text,
        status: completed ? "completed" : "pending",
      }));
      return { call, tool: "update_plan", args: { plan } };
    }
    default:
      return undefined;
  }
}

/** Returns whether the item answered an open call. */
function readResult(thread: Thread, item: JsonObject, moment: Moment): boolean {
  const call = asId(item.id);
  if (!thread.run?.openCall(call)) return false;
  const output =
    item.aggregated_output ?? item.changes ?? contentOutput(at(item.result, "content")) ?? at(item.error, "message");
  thread.result({ call, output: output ?? item.agents_states, ...reportedOutcome(item) }, moment);
  return true;
}
