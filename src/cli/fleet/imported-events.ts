import { ALLOW } from "../../core/engine/runs/guard.js";
import { sealEvent } from "../../core/engine/seal.js";
import type { JsonObject } from "../../core/events/json.js";
import type { FileConsumer, TraceConsumer } from "../../traces/readers/consumer.js";
import type { Place, TraceFile, TraceFormat } from "../../traces/readers/format.js";
import type { Observed } from "../../traces/scan/scanner.js";
import { EntrySpool, type Stretches } from "../traces/entry-spool.js";
import { CHECK_FIELD, ImportedFile, shortName } from "./imported-file.js";

/** A run with its subagents, or an event that belongs to no run. */
interface Group {
  stretches: Stretches;
  source: string;
  lastSeenAt?: number;
  /** The number of its last event in the whole import. */
  last: number;
}

interface RunNotes {
  group: Group;
  /** Its events so far, by type. A reader's closing events then take no id from those that the file gains later. */
  counts: Map<string, number>;
}

type Spooled = [file: number, place: Place, ordinal: string, event: JsonObject];

/** Gathers the events of a scan, sealed, and gives them back run by run in the order in which the scan judges runs. */
export class ImportedEvents implements TraceConsumer {
  readonly files: ImportedFile[] = [];
  count = 0;
  private readonly spool = new EntrySpool<Spooled>();
  private readonly groups: Group[] = [];
  private readonly runs = new WeakMap<object, Map<string, RunNotes>>();
  /** Of the event that the scan is folding. */
  private origin: { file: number; place: Place } = { file: 0, place: {} };

  open({ path }: TraceFile, format: TraceFormat): FileConsumer {
    const file = this.files.push(new ImportedFile(path, format)) - 1;
    return {
      event: (_, place) => {
        this.origin = { file, place };
      },
      close() {},
    };
  }

  /** The scan reports both. */
  problem(): void {}
  warning(): void {}

  readonly observe = (observed: Observed): void => {
    const { event, outcome, rules } = observed;
    const { file, place } = this.origin;
    const agent = shortName(observed.agent);
    // An event's verdict is the one that it really got, never that of a replay.
    const sealed = { ...sealEvent(event, { ...outcome, verdict: ALLOW }, rules.settings), agent };
    const check = this.files[file]?.note(event, agent, outcome.runId);
    Object.assign(sealed, { verdict: event.verdict, [CHECK_FIELD]: check });
    const { group, counts } = this.notesOn(observed);
    const ordinal = (counts.get(event.type) ?? 0) + 1;
    counts.set(event.type, ordinal);
    this.count++;
    if (outcome.fate !== "late") {
      group.last = this.count;
      if (event.time !== undefined) group.lastSeenAt = Math.max(group.lastSeenAt ?? 0, event.time);
    }
    this.spool.add([file, place, `${event.type} ${ordinal}`, sealed], group.stretches);
  };

  /** Call it once every file has its mark. */
  *inOrder(): Generator<{ event: JsonObject; source: string; place: Place }> {
    for (const { stretches } of this.groups.sort(byEnd)) {
      for (const [index, place, ordinal, event] of this.spool.read(stretches)) {
        const file = this.files[index];
        if (file) yield { event: file.name(event, ordinal), source: file.path, place };
      }
    }
  }

  close(): void {
    this.spool.close();
  }

  private notesOn({ scope, agent, source, outcome: { run, runId } }: Observed): RunNotes {
    const runs = this.runs.get(scope) ?? new Map<string, RunNotes>();
    this.runs.set(scope, runs);
    const notesOf = (id: string | undefined, group: () => Group): RunNotes => {
      const key = JSON.stringify([agent, id]);
      const notes = runs.get(key) ?? { group: group(), counts: new Map() };
      runs.set(key, notes);
      return notes;
    };
    const newGroup = (): Group => {
      const group = { stretches: [], source, last: 0 };
      this.groups.push(group);
      return group;
    };
    if (runId === undefined) return { counts: notesOf(undefined, newGroup).counts, group: newGroup() };
    return notesOf(runId, run && run.root !== runId ? () => notesOf(run.root, newGroup).group : newGroup);
  }
}

/** By end time and then path, with the runs that have no times last. */
function byEnd(one: Group, other: Group): number {
  const [end = 0, otherEnd = 0] = [one, other].map(({ lastSeenAt }) => lastSeenAt ?? Number.MAX_SAFE_INTEGER);
  if (end !== otherEnd) return end - otherEnd;
  return one.source === other.source ? one.last - other.last : one.source < other.source ? -1 : 1;
}
