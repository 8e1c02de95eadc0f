import type { Json, JsonObject } from "../../../core/events/json.js";
import { asObject } from "../fields.js";
import type { TraceFile, TraceFormat, TraceReader, TraceRecord, TraceSink } from "../format.js";
import { SeenRecords } from "../seen-records.js";
import { reportUnread } from "../unread-tools.js";
import { Lineage } from "./lineage.js";
import { agentName, boundedName } from "./names.js";
import type { Moment } from "./run-writer.js";
import { Thread } from "./thread.js";

export interface ClientSession {
  client: string;
  id?: string;
  /** The folder in which the session began. */
  folder?: string;
  version?: string;
  /** For a subagent's session, the id of the session that started it. */
  parent?: string;
  /** The session may have been resumed or forked, with earlier turns that the file lacks. */
  hasHistory?: true;
}

/** The conversations of one client's file: one session at a time, with the subagents whose records stand among its own. */
export class ClientFile {
  private readonly threads = new Map<string | undefined, Thread>();
  private records = 0;

  constructor(
    readonly file: TraceFile,
    readonly sink: TraceSink,
    private session: ClientSession,
    private readonly lineage: Lineage,
    private readonly seen: SeenRecords,
  ) {}

  /** The records that follow belong to this session. */
  begin(session: Partial<ClientSession>): void {
    if (session.id !== undefined && session.id === this.session.id) return;
    this.end();
    this.session = { client: this.session.client, ...session };
  }

  /** The session's own conversation, or that of one of its subagents. */
  thread(subagent?: string): Thread {
    const known = this.threads.get(subagent);
    if (known) return known;
    const { client, id = this.file.name, folder, parent, version } = this.session;
    const ownId = subagent === undefined ? id : `${id} ${subagent}`;
    const parentId = subagent === undefined ? parent : id;
    if (subagent !== undefined) this.thread().run?.adopt(ownId);
    const agent = agentName(client, folder, this.file.agentNames);
    const context = { id: ownId, agent, session: boundedName(parent ?? id), sink: this.sink, lineage: this.lineage };
    const thread = new Thread(context, parentId === undefined ? undefined : { link: ownId, thread: parentId });
    if (parentId === undefined) thread.hasHistory = this.session.hasHistory;
    thread.noteVersion(version);
    this.threads.set(subagent, thread);
    return thread;
  }

  /** Ends a subagent's run, if it has one, so that its end comes before what its parent does next. */
  closeSubagent(subagent: string | undefined): void {
    if (subagent !== undefined) this.threads.get(subagent)?.close();
  }

  /** Whether no file of the scan has had a record with this key. A fork or a copy repeats those of its original. */
  isNew(key: string): boolean {
    if (this.seen.isNew(key)) return true;
    this.thread().hasHistory = true;
    return false;
  }

  /** An id for a record that has none. */
  nextId(): string {
    return `record-${++this.records}`;
  }

  /** Like `Thread.passOver`, for a record that names no conversation. */
  passOver(value: Json | undefined, moment: Moment): void {
    const thread = this.threads.get(undefined);
    if (thread) thread.passOver(value, moment);
    else reportUnread(this.sink, value, moment.place);
  }

  end(): void {
    for (const thread of this.threads.values()) thread.finish();
    this.threads.clear();
  }
}

export type RecordReader = (value: JsonObject, record: TraceRecord) => void;

interface ClientFormat extends Omit<TraceFormat, "start"> {
  /** Agents are named after it. Default: the format's id. */
  client?: string;
  reader(file: ClientFile): RecordReader;
}

/** A client's format, from the function that reads its records. */
export function clientFormat({ client, reader, ...format }: ClientFormat): TraceFormat {
  const open = (file: TraceFile, sink: TraceSink, lineage: Lineage, seen: SeenRecords): TraceReader => {
    const clientFile = new ClientFile(file, sink, { client: client ?? format.id, hasHistory: true }, lineage, seen);
    const read = reader(clientFile);
    return {
      read: (record) => read(asObject(record.value) ?? { list: record.value }, record),
      end() {
        clientFile.end();
        if (!format.spansFiles) lineage.finish();
      },
    };
  };
  return {
    ...format,
    start() {
      if (!format.spansFiles) return { open: (file, sink) => open(file, sink, new Lineage(), new SeenRecords()) };
      const [lineage, seen] = [new Lineage(), new SeenRecords()];
      return {
        open: (file, sink) => open(file, sink, lineage, seen),
        finish: () => lineage.finish(),
        keys: () => [...lineage.keys(), ...seen.keys()],
      };
    },
  };
}
