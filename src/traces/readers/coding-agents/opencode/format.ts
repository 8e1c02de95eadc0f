import type { Json, JsonObject } from "../../../../core/events/json.js";
import { parseTime } from "../../../../core/events/time.js";
import { asArray, asId, asObject, asObjects, asString, at, contentText } from "../../fields.js";
import type { Place } from "../../format.js";
import { type ClientFile, clientFormat, type RecordReader } from "../client-file.js";
import type { Moment } from "../run-writer.js";
import type { Thread } from "../thread.js";
import { opencodeDatabase } from "./database.js";
import { opencodeError, opencodeToolResult, opencodeToolRole, opencodeUsage } from "./tools.js";

/** OpenCode's database, what `opencode export` prints, and what `opencode run --format json` prints. */
export const opencode = clientFormat({
  id: "opencode",
  title: "OpenCode session",
  spansFiles: true,
  database: opencodeDatabase,
  recognises: (value) => isMessage(value) || asArray(at(value, "messages")).some(isMessage) || isStreamed(value),
  reader,
});

function isMessage(value: Json): boolean {
  return typeof at(value, "info", "role") === "string" && Array.isArray(at(value, "parts"));
}

function isStreamed(value: Json): boolean {
  return (
    typeof at(value, "sessionID") === "string" &&
    (at(value, "part", "messageID") ?? at(value, "error", "name")) !== undefined
  );
}

function reader(file: ClientFile): RecordReader {
  return (record, { place, placeOf }) => {
    if (isMessage(record)) {
      readMessage(file, record, place);
    } else if (isStreamed(record)) {
      readStreamed(file, record, { place, time: parseTime(record.timestamp) });
    } else if (Array.isArray(record.messages)) {
      const info = asObject(record.info) ?? {};
      file.begin({
        id: asId(info.id),
        folder: asString(info.directory),
        parent: asId(info.parentID),
        version: asId(info.version),
      });
      for (const [index, message] of record.messages.entries()) readMessage(file, message, placeOf("messages", index));
    } else {
      file.passOver(record, { place });
    }
  };
}

function readMessage(file: ClientFile, message: Json, place: Place): void {
  const info = asObject(at(message, "info")) ?? {};
  const parts = asObjects(at(message, "parts"));
  const id = asId(info.id) ?? file.nextId();
  const moment = { place, time: parseTime(at(info.time, "created")) };
  const text = contentText(parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored));
  // A fork gives the messages that it copies new ids, and keeps their times.
  const gist = asId(parts.find(({ callID }) => callID)?.callID) ?? text?.slice(0, 100);
  if (moment.time !== undefined && !file.isNew(`${asString(info.role)} ${moment.time} ${gist}`)) return;
  const thread = file.thread();
  if (info.role !== "assistant") {
    // The client writes in the user's name to ask for a summary, and to go on after one.
    const isPrompt = text !== undefined || parts.some(({ type }) => type === "file" || type === "subtask");
    if (info.role === "user" && isPrompt) thread.prompt(id, text, moment);
    // Telltale's plugin leaves the reason for a stop in a hidden message.
    for (const part of parts) if (part.synthetic && part.ignored) thread.run?.noteStop(part.text, moment);
    thread.passOver(info.role === "user" ? parts : message, moment);
  } else if (info.summary !== true) {
    readResponse(thread, id, info, parts, moment);
  } else if (!info.error) {
    thread.compacted(moment);
  }
}

function readResponse(thread: Thread, id: string, info: JsonObject, parts: JsonObject[], moment: Moment): void {
  if (!info.error || parts.some(({ type }) => type === "text" || type === "tool")) {
    thread.respond(id, { model: asString(info.modelID), ...opencodeUsage(info) }, moment);
  }
  for (const part of parts) readPart(thread, id, part, moment);
  const ended = { place: moment.place, time: parseTime(at(info.time, "completed")) ?? moment.time };
  if (info.error) readError(thread, id, info.error, ended);
  else readFinish(thread, id, info.finish, ended);
}

/** The stream has each part once, when it is whole. It lacks the prompt. */
function readStreamed(file: ClientFile, record: JsonObject, moment: Moment): void {
  file.begin({ id: asId(record.sessionID), hasHistory: true });
  const thread = file.thread();
  const part = asObject(record.part);
  const id = asId(part?.messageID) ?? file.nextId();
  if (part === undefined) {
    readError(thread, id, record.error, moment);
  } else if (part.type === "step-finish") {
    thread.respond(id, opencodeUsage(part), moment);
    readFinish(thread, id, part.reason, moment);
  } else {
    if (part.type === "step-start" && thread.run?.ending?.status === "ok") thread.close();
    readPart(thread, id, part, moment);
  }
}

function readPart(thread: Thread, id: string, part: JsonObject, moment: Moment): void {
  const state = asObject(part.state);
  if (part.type === "text" || part.type === "reasoning") {
    thread.respond(id, { [part.type]: asString(part.text) }, moment);
  } else if (part.type === "retry") {
    thread.modelFailed(id, opencodeError(part.error), moment);
  } else if (part.type === "tool" && state) {
    const [tool, call] = [asString(part.tool) ?? "", asId(part.callID)];
    const when = (key: string): Moment => ({
      place: moment.place,
      time: parseTime(at(state.time, key)) ?? moment.time,
    });
    const run = thread.respond(
      id,
      { calls: [{ tool, args: state.input, call, role: opencodeToolRole(tool) }] },
      when("start"),
    );
    const subagent = tool === "task" ? asId(at(state.metadata, "sessionId")) : undefined;
    if (subagent !== undefined) run.adopt(subagent);
    if (state.status !== "completed" && state.status !== "error") return;
    const result = opencodeToolResult(tool, state.output ?? state.error, state.status === "error", state.metadata);
    thread.result({ call, ...result }, when("end"));
  } else {
    thread.passOver(part, moment);
  }
}

function readFinish(thread: Thread, id: string, reason: Json | undefined, moment: Moment): void {
  const run = thread.respond(id, { finishReason: asString(reason) }, moment);
  if (reason === "tool-calls") run.expectEnding(undefined, moment);
}

function readError(thread: Thread, id: string, error: Json | undefined, moment: Moment): void {
  if (at(error, "name") === "MessageAbortedError") thread.end({ status: "cancelled" }, moment);
  else thread.modelFailed(id, opencodeError(error), moment);
}
