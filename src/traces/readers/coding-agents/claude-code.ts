import type { Json, JsonObject } from "../../../core/events/json.js";
import { parseTime } from "../../../core/events/time.js";
import { asId, asObject, asString } from "../fields.js";
import type { TraceFile, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { SeenRecords } from "../seen-records.js";
import { namesToolUse, reportUnread } from "../unread-tools.js";
import { ClaudeConversation } from "./claude-code-conversation.js";
import { Lineage } from "./lineage.js";
import { agentName, boundedName } from "./names.js";
import { Thread } from "./thread.js";

const CLIENT = "claude-code";
const MAIN_CONVERSATION = "";
const CONVERSATION_TYPES = new Set<Json | undefined>(["user", "assistant", "system", "attachment"]);
/** The client's internal model calls are saved like subagents, and may repeat the person's conversation. */
const INTERNAL_CALLS = /^(?:model-calls$|a(?:compact|prompt_suggestion|side_question)-)/;

export const claudeCode: TraceFormat = {
  id: CLIENT,
  title: "Claude Code transcript",
  spansFiles: true,
  recognises(value) {
    const record = asObject(value);
    if (typeof record?.type !== "string") return false;
    if (typeof record.uuid === "string" && record.parentUuid !== undefined) return true;
    if (record.type === "summary") return typeof record.leafUuid === "string";
    if (record.type === "file-history-snapshot") return true;
    if (typeof record.sessionId !== "string") return false;
    if (CONVERSATION_TYPES.has(record.type)) return asObject(record.message) !== undefined || "uuid" in record;
    // Bookkeeping records come and go with versions, but their types are in kebab case.
    return record.type === "mode" || record.type.includes("-");
  },
  start() {
    const lineage = new Lineage();
    const seen = new SeenRecords();
    return {
      open: (file, sink) => new TranscriptReader(file, sink, lineage, seen),
      finish: () => lineage.finish(),
      keys: () => [...lineage.keys(), ...seen.keys()],
    };
  },
};

/** The client's notes on a session, such as `progress` and `api-request-blob`, may repeat its calls and results. */
function isBookkeeping(record: JsonObject): boolean {
  return typeof record.type === "string" && !namesToolUse(record.type) && ("sessionId" in record || "uuid" in record);
}

/** Routes a file's records to their conversations, and skips those that a fork copied. */
class TranscriptReader implements TraceReader {
  private readonly conversations = new Map<string, ClaudeConversation>();
  /** Early versions wrote subagents into the main file, without an id: only `parentUuid` tells them apart. */
  private readonly sidechainsByRecord = new Map<Json | undefined, string>();
  private latest?: ClaudeConversation;
  private hasCopies?: true;
  private lastSidechain?: string;
  private folder?: string;
  private records = 0;

  constructor(
    private readonly file: TraceFile,
    private readonly sink: TraceSink,
    private readonly lineage: Lineage,
    private readonly seen: SeenRecords,
  ) {}

  read({ value, place }: TraceRecord): void {
    const record = asObject(value) ?? {};
    if (!CONVERSATION_TYPES.has(record.type) && record.type !== "cost-state") {
      if (!isBookkeeping(record) && reportUnread(this.sink, record, place)) this.latest?.gap({ place });
      return;
    }
    // The first folder is the project; later ones follow the shell around.
    this.folder ??= asString(record.cwd);
    const uuid = asId(record.uuid);
    const recordId = uuid ?? String(++this.records);
    const subagent = this.subagentOf(record, recordId);
    if (INTERNAL_CALLS.test(subagent)) return;
    const time = parseTime(record.timestamp);
    if (uuid !== undefined && !this.seen.isNew(`${uuid} ${time}`)) {
      this.hasCopies = true;
      return;
    }
    this.latest = this.conversation(subagent, record);
    this.latest.thread.noteVersion(asId(record.version));
    this.latest.read(record, recordId, { place, time });
  }

  end(): void {
    for (const conversation of this.conversations.values()) conversation.end();
  }

  private subagentOf(record: JsonObject, recordId: string): string {
    if (record.isSidechain !== true) return MAIN_CONVERSATION;
    const agentId = asId(record.agentId);
    if (agentId !== undefined) return agentId;
    const continued = record.parentUuid
      ? (this.sidechainsByRecord.get(record.parentUuid) ?? this.lastSidechain)
      : undefined;
    this.lastSidechain = continued ?? recordId;
    this.sidechainsByRecord.set(recordId, this.lastSidechain);
    return this.lastSidechain;
  }

  private conversation(subagent: string, record: JsonObject): ClaudeConversation {
    const known = this.conversations.get(subagent);
    if (known) return known;
    // A subagent's records carry the session id of its parent.
    const session = boundedName(asId(record.sessionId) ?? this.file.name);
    const { sink, lineage } = this;
    const context = {
      id: subagent || session,
      agent: agentName(CLIENT, this.folder, this.file.agentNames),
      session,
      sink,
      lineage,
    };
    const descent = subagent === MAIN_CONVERSATION ? undefined : { link: subagent, thread: session };
    const thread = new Thread(context, descent);
    thread.hasHistory = this.hasCopies;
    const conversation = new ClaudeConversation(thread);
    this.conversations.set(subagent, conversation);
    return conversation;
  }
}
