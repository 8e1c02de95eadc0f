import { sealEvent } from "../../core/engine/seal.js";
import type { JsonObject } from "../../core/events/json.js";
import type { FileConsumer, TraceConsumer } from "../../traces/readers/consumer.js";
import type { Place, TraceFile, TraceFormat } from "../../traces/readers/format.js";
import type { Observed } from "../../traces/scan/scanner.js";
import type { EventOrder } from "../../traces/scan/scope-output.js";
import { SortedSpool } from "../../traces/scan/sorted-spool.js";
import { CHECK_FIELD, ImportedFile, shortName } from "./imported-file.js";

interface RunNotes {
  /** Where the run's latest event stands in the order of sending. */
  order: EventOrder;
  /**
   * Its events so far, by type. Events are numbered within their type, so that the `run_end` which a reader adds at the
   * end of a file does not take the id of an event that the file gains later.
   */
  counts: Map<string, number>;
}

interface SpooledEvent {
  file: number;
  place: Place;
  /** Such as `tool_call 3`. */
  ordinal: string;
  event: JsonObject;
}

/**
 * Gathers the events of a scan, sealed, and gives them back in the order in which the scan judges them. They wait in a
 * spool, because a trace may be larger than memory.
 */
export class ImportedEvents implements TraceConsumer {
  readonly files: ImportedFile[] = [];
  count = 0;
  private readonly spool = new SortedSpool<EventOrder, SpooledEvent>();
  /** By scope, and then by agent and run id. */
  private readonly runs = new WeakMap<object, Map<string, RunNotes>>();
  /** Where the event that the scan is folding was read. */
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

  /** The scan reports problems and warnings itself. */
  problem(): void {}
  warning(): void {}

  readonly observe = (observed: Observed): void => {
    const { event, outcome, rules, order } = observed;
    const { file, place } = this.origin;
    const agent = shortName(observed.agent);
    const sealed = { ...sealEvent(outcome, rules.settings), agent };
    const check = this.files[file]?.note(event, agent, outcome.runId);
    Object.assign(sealed, { [CHECK_FIELD]: check });
    const notes = this.notesOn(observed);
    const count = (notes.counts.get(event.type) ?? 0) + 1;
    notes.counts.set(event.type, count);
    // An event that came after its run's end must be sent after it too, whatever its time.
    const [time, source] = notes.order;
    notes.order = outcome.fate === "late" ? [Math.max(time, order[0]), source, order[2]] : order;
    this.count++;
    this.spool.add(notes.order, { file, place, ordinal: `${event.type} ${count}`, event: sealed });
  };

  /** Call it once every file has been compared with the server. */
  *inOrder(): Generator<{ event: JsonObject; source: string; place: Place }> {
    for (const [, { file: index, place, ordinal, event }] of this.spool.sorted()) {
      const file = this.files[index];
      if (file) yield { event: file.toSend(event, ordinal), source: file.path, place };
    }
  }

  close(): void {
    this.spool.close();
  }

  private notesOn({ scope, agent, order, outcome }: Observed): RunNotes {
    const runs = this.runs.get(scope) ?? new Map<string, RunNotes>();
    const key = JSON.stringify([agent, outcome.runId]);
    const notes = runs.get(key) ?? { order, counts: new Map() };
    this.runs.set(scope, runs.set(key, notes));
    return notes;
  }
}
