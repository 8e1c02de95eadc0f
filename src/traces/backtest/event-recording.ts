import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { AnyEvent } from "../../core/events/event.js";
import type { FileConsumer, TraceConsumer } from "../readers/consumer.js";
import type { Place, TraceFile, TraceFormat } from "../readers/format.js";

interface OpenedFile {
  file: TraceFile;
  format: TraceFormat;
}

/** `events` is a JSON array, deflated unless it is short. */
type Entry = { of: OpenedFile } & ({ kind: "open" | "close" } | { kind: "events"; events: string | Buffer });

const CHUNK_CHARS = 2 ** 20;
const WORTH_DEFLATING = 2048;

/**
 * Keeps the events of one read, compressed, so that they can be judged again under other configs. Reading the input
 * twice would not work: a pipe is empty by then, and a live transcript has grown.
 */
export class EventRecording implements TraceConsumer {
  private readonly entries: Entry[] = [];
  private pending: { of: OpenedFile; events: string[]; chars: number } | undefined;

  open(file: TraceFile, format: TraceFormat): FileConsumer {
    const of = { file, format };
    this.add({ kind: "open", of });
    return {
      event: (event, place) => {
        if (this.pending?.of !== of || this.pending.chars > CHUNK_CHARS) this.flush();
        this.pending ??= { of, events: [], chars: 0 };
        const json = JSON.stringify([event, place]);
        this.pending.events.push(json);
        this.pending.chars += json.length;
      },
      close: () => this.add({ kind: "close", of }),
    };
  }

  // The first scan has already reported the problems and warnings.
  problem(): void {}
  warning(): void {}

  /** Replays the events. With `sources`, skips the files that cannot affect the runs in those sources. */
  replay(consumer: Pick<TraceConsumer, "open">, sources?: ReadonlySet<string>): void {
    // Files of the same name are replayed too, because they decide whether an agent is named by file or by path.
    const names = new Set(this.entries.flatMap(({ of: { file } }) => (sources?.has(file.path) ? [file.name] : [])));
    const opened = new Map<OpenedFile, FileConsumer>();
    for (const entry of this.entries) {
      const { file, format } = entry.of;
      if (sources && !names.has(file.name) && !format.spansFiles) continue;
      if (entry.kind === "open") opened.set(entry.of, consumer.open(file, format));
      const target = opened.get(entry.of);
      if (entry.kind === "close") target?.close();
      if (entry.kind !== "events") continue;
      const json = typeof entry.events === "string" ? entry.events : inflateRawSync(entry.events).toString();
      for (const [event, place] of JSON.parse(json) as [AnyEvent, Place][]) target?.event(event, place);
    }
  }

  private add(entry: Entry): void {
    this.flush();
    this.entries.push(entry);
  }

  private flush(): void {
    if (this.pending === undefined) return;
    const json = `[${this.pending.events.join()}]`;
    // The result is copied, because zlib returns a view of a buffer that is far larger.
    const events = json.length < WORTH_DEFLATING ? json : Buffer.from(deflateRawSync(json, { level: 1 }));
    this.entries.push({ kind: "events", of: this.pending.of, events });
    this.pending = undefined;
  }
}
