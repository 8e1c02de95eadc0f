import { basename, dirname } from "node:path";
import type { Json, JsonObject } from "../../../../core/events/json.js";
import { parseTime } from "../../../../core/events/time.js";
import { asId, asObject, asString, at, contentText } from "../../fields.js";
import type { Place } from "../../format.js";
import { opensArray } from "../../input/record.js";
import { type ClientFile, clientFormat, type RecordReader } from "../client-file.js";
import { ClineConversation } from "./conversation.js";

const TASK_FILE = "api_conversation_history";
/** Cline says "Working" here, and Roo "Workspace". */
const FOLDER = /^# Current (Working|Workspace) Directory \((.+)\) Files$/m;

/** A task of the Cline or Roo Code extension, which is a list of messages, or a session of Cline's command line. */
export const cline = clientFormat({
  id: "cline",
  title: "Cline or Roo Code task",
  spansFiles: true,
  recognises: (value) =>
    isSession(value) ||
    (at(value, "role") === "user" && /(?:^|\n)<environment_details>/.test(contentText(at(value, "content")) ?? "")),
  reader,
});

function isSession(value: Json): boolean {
  const { sessionId, agent, updated_at, messages } = asObject(value) ?? {};
  return (
    typeof sessionId === "string" && typeof agent === "string" && updated_at !== undefined && Array.isArray(messages)
  );
}

function reader(file: ClientFile): RecordReader {
  let conversation: ClineConversation | undefined;
  const read = (message: JsonObject, place: Place): void => {
    conversation ??= new ClineConversation(file.thread());
    const time = parseTime(message.ts);
    // A session that is resumed or forked may hold a copy of another's messages.
    if (message.id && time !== undefined && !file.isNew(`${asId(message.id)} ${asString(message.role)} ${time}`))
      return;
    conversation.read(message, file.nextId(), { place, time });
  };
  return (value, record) => {
    const { messages } = value;
    if (Array.isArray(messages) || opensArray(record) || conversation === undefined) {
      if (Array.isArray(messages)) beginSession(file, value);
      else beginTask(file, value);
      conversation = undefined;
    }
    if (!Array.isArray(messages)) return read(value, record.place);
    for (const [index, message] of messages.entries()) read(asObject(message) ?? {}, record.placeOf("messages", index));
  };
}

/** A subagent's session is filed in the folder of the session that started it. */
function beginSession(file: ClientFile, session: JsonObject): void {
  const folder = /Working Directory: (.+)/.exec(asString(session.system_prompt) ?? "")?.[1];
  const parent = session.agent === "lead" ? undefined : basename(dirname(file.file.path));
  const id = asId(session.sessionId);
  file.begin({ id: id === parent ? file.file.name : id, folder, parent });
}

/** A task's file is in a folder that is named after the task. */
function beginTask(file: ClientFile, firstMessage: JsonObject): void {
  const { path, name } = file.file;
  const [, word, folder] = FOLDER.exec(contentText(firstMessage.content) ?? "") ?? [];
  file.begin({
    id: name === TASK_FILE ? basename(dirname(path)) : undefined,
    folder,
    client: word === "Workspace" ? "roo" : "cline",
  });
}
