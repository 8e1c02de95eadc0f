import type { Json, JsonObject } from "../../../core/events/json.js";
import { parseTime } from "../../../core/events/time.js";
import { asId, asObject, asString, at } from "../fields.js";
import type { TraceFile, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { namesToolUse, reportUnread } from "../unread-tools.js";
import { CodexConversation } from "./codex-conversation.js";
import { CopiedHistory, parentThreadOf } from "./codex-copied-history.js";
import { newUsage, type UsageMark } from "./codex-usage.js";
import { Lineage } from "./lineage.js";
import { agentName, boundedName } from "./names.js";
import type { Moment } from "./run-writer.js";
import { Thread } from "./thread.js";

const CLIENT = "codex";
const RECORD_TYPES = new Set<Json | undefined>([
  "session_meta",
  "turn_context",
  "response_item",
  "event_msg",
  "compacted",
  "token_usage_record",
]);

export const codex: TraceFormat = {
  id: CLIENT,
  title: "Codex rollout",
  spansFiles: true,
  recognises: (value) => RECORD_TYPES.has(at(value, "type")) && asObject(at(value, "payload")) !== undefined,
  start() {
    const lineage = new Lineage();
    const lengths = new Map<string, number>();
    return {
      open: (file, sink) => new RolloutReader(file, sink, lineage, lengths),
      finish: () => lineage.finish(),
      keys: () => lineage.keys(),
    };
  },
};

interface Rollout {
  /** Identifies the rollout, and is the same for every copy of the file. */
  key: string;
  /** How many of its records were read from another copy, such as an archived one. */
  readBefore: number;
  thread: Thread;
  conversation: CodexConversation;
  copiedHistory: CopiedHistory;
}

/** Passes on a rollout's own records, and each response's usage once. */
class RolloutReader implements TraceReader {
  private rollout?: Rollout;
  private records = 0;
  private readonly counted: UsageMark = {};

  constructor(
    private readonly file: TraceFile,
    private readonly sink: TraceSink,
    private readonly lineage: Lineage,
    private readonly lengths: Map<string, number>,
  ) {}

  read({ value, place }: TraceRecord): void {
    const record = asObject(value);
    const payload = asObject(record?.payload);
    if (!record || !payload || !RECORD_TYPES.has(record.type)) {
      // The client adds types of record with its versions, and they may repeat its items.
      const unread = payload && !namesToolUse(record?.type) ? undefined : value;
      if (reportUnread(this.sink, unread, place)) this.rollout?.thread.run?.add({ type: "gap" }, { place });
      return;
    }
    const moment = { place, time: parseTime(record.timestamp) };
    // Only the first `session_meta` describes this rollout: any other came with the parent's history.
    this.rollout ??= this.open(record.type === "session_meta" ? payload : { cwd: payload.cwd ?? null }, moment);
    const { thread, conversation, copiedHistory, readBefore } = this.rollout;
    const recordId = `${moment.time} ${++this.records}`;
    const usage = newUsage(record, this.counted);
    if (record.type === "turn_context") conversation.model = asString(payload.model);
    const isCopied = copiedHistory.includes(record, moment.time);
    if (isCopied) thread.hasHistory = true;
    if (isCopied || this.records <= readBefore) return;

    if (usage) conversation.readUsage(usage, recordId, moment);
    else if (record.type === "event_msg") conversation.readEvent(payload, recordId, moment);
    else if (record.type === "response_item") conversation.readItem(payload, recordId, moment);
    else if (record.type === "compacted") thread.compacted(moment);
  }

  end(): void {
    if (!this.rollout) return;
    this.rollout.conversation.end();
    this.lengths.set(this.rollout.key, Math.max(this.records, this.rollout.readBefore));
  }

  private open(meta: JsonObject, { time }: Moment): Rollout {
    const id = asId(meta.id) ?? this.file.name;
    const parent = parentThreadOf(meta);
    const session = boundedName(asId(meta.session_id) ?? parent ?? id);
    const { sink, lineage } = this;
    const context = { id, agent: agentName(CLIENT, asString(meta.cwd), this.file.agentNames), session, sink, lineage };
    const isSubagent = parent !== undefined || at(meta.source, "subagent") !== undefined;
    const thread = new Thread(context, isSubagent ? { link: id, thread: parent } : undefined);
    thread.noteVersion(asId(meta.cli_version));
    const key = `${asId(meta.id) ?? this.file.path} ${time}`;
    return {
      key,
      readBefore: this.lengths.get(key) ?? 0,
      thread,
      conversation: new CodexConversation(thread),
      copiedHistory: new CopiedHistory(meta, time),
    };
  }
}
