import type { JsonObject } from "../../../core/events/json.js";
import { parseTime } from "../../../core/events/time.js";
import { keyword } from "../chat-message.js";
import { asArray, asId, asObject, asString, at, contentText } from "../fields.js";
import type { Place, TraceFile, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { SeenRecords } from "../seen-records.js";
import { reportUnread } from "../unread-tools.js";
import { GeminiConversation } from "./gemini-cli-conversation.js";
import { Lineage } from "./lineage.js";
import { agentName, boundedName } from "./names.js";
import { Thread } from "./thread.js";

const CLIENT = "gemini-cli";
const SHORT_HASH_LENGTH = 8;

export const geminiCli: TraceFormat = {
  id: CLIENT,
  title: "Gemini CLI session",
  spansFiles: true,
  recognises(value) {
    const record = asObject(value) ?? {};
    return isHeader(record) || (record.type === "gemini" && record.id !== undefined && record.content !== undefined);
  },
  start() {
    const lineage = new Lineage();
    const seen = new SeenRecords();
    return {
      open: (file, sink) => new SessionReader(file, sink, lineage, seen),
      finish: () => lineage.finish(),
      keys: () => lineage.keys(),
    };
  },
};

/** The first line of a `.jsonl` session, or the whole of an older `.json` one. */
function isHeader(record: JsonObject): boolean {
  return typeof record.sessionId === "string" && typeof record.projectHash === "string";
}

/** Finds the messages among a session's records. `$rewindTo` is ignored: what was undone still happened. */
class SessionReader implements TraceReader {
  private header: JsonObject = {};
  private conversation?: GeminiConversation;
  private messages = 0;

  constructor(
    private readonly file: TraceFile,
    private readonly sink: TraceSink,
    private readonly lineage: Lineage,
    private readonly seen: SeenRecords,
  ) {}

  read({ value, place, placeOf }: TraceRecord): void {
    const record = asObject(value) ?? {};
    if (isHeader(record)) {
      if (record.sessionId !== this.header.sessionId) this.end();
      this.header = { ...record, messages: null };
    }
    this.readMessage(record, place);
    for (const [index, message] of asArray(record.messages).entries()) {
      this.readMessage(asObject(message) ?? {}, placeOf("messages", index));
    }
    const history = at(record.$set, "messages");
    for (const message of asArray(history)) this.readMessage(asObject(message) ?? {}, place);
    if (history !== undefined || record.$patch !== undefined) this.conversation?.endReplay();
  }

  end(): void {
    this.conversation?.end();
    this.conversation = undefined;
  }

  private readMessage(message: JsonObject, place: Place): void {
    const type = keyword(message.type);
    if (type === undefined) {
      // A header or an update holds messages, which are read one by one.
      const isContainer = isHeader(message) || Object.keys(message).some((key) => key.startsWith("$"));
      if (!isContainer) reportUnread(this.sink, message, place);
      return;
    }
    this.conversation ??= this.open(message);
    const id = asId(message.id) ?? `message ${++this.messages}`;
    this.conversation.read({ ...message, type }, id, { place, time: parseTime(message.timestamp) });
  }

  /** A session is filed as `<project>/chats/<name>`, and a subagent's as `<project>/chats/<parent>/<name>`. */
  private open(firstMessage: JsonObject): GeminiConversation {
    const id = asId(this.header.sessionId) ?? this.file.name;
    const folders = this.file.path.split(/[\\/]/).slice(0, -1);
    const isSubagent = this.header.kind === "subagent";
    const parent = isSubagent && folders.at(-2) === "chats" ? folders.pop() : undefined;
    const project = folders.at(-1) === "chats" ? folders.at(-2) : undefined;
    const agent = agentName(CLIENT, this.projectName(project, firstMessage));
    const context = { id, agent, session: boundedName(parent ?? id), sink: this.sink, lineage: this.lineage };
    const thread = new Thread(context, isSubagent ? { link: id, thread: parent } : undefined);
    // Resuming an older session copies it into a new file, and leaves the old one in place.
    return new GeminiConversation(thread, isSubagent, (key) => this.seen.isNew(`${id} ${key}`));
  }

  /** Older versions know a project only by a hash of its path. */
  private projectName(folder: string | undefined, firstMessage: JsonObject): string | undefined {
    const stated = /^The project's temporary directory is: (.+)/m.exec(contentText(firstMessage.content) ?? "")?.[1];
    const name = stated ?? folder;
    const hash = asString(this.header.projectHash);
    return name === undefined || (hash && name.endsWith(hash)) ? hash?.slice(0, SHORT_HASH_LENGTH) : name;
  }
}
