import type { TraceFormat, TraceRecord } from "../format.js";
import { hasTraceName } from "./file-names.js";
import type { FoundFile } from "./find-files.js";
import type { Fault, RecordSink } from "./record.js";
import type { FileTranslation, Translation } from "./translation.js";

export interface FormatChoice {
  /** The most specific first. */
  formats: readonly TraceFormat[];
  forced?: TraceFormat;
}

const STRAY_BYTES = "some bytes are not UTF-8 and were read as Windows-1252; if that is wrong, save the file as UTF-8";
const SAMPLE_RECORDS = 50;
const SAMPLE_FAULTS = 200;
/** The format is decided after this many bytes, even from fewer records. */
const SAMPLE_LENGTH = 16 * 2 ** 20;

/** Holds a file's first records until its format is known, then passes everything on to that format's reader. */
export class Recognition implements RecordSink {
  done = false;
  hasStrayBytes = false;
  /** What was seen of a file that no format has taken. */
  readonly records: TraceRecord[] = [];
  readonly faults: Fault[] = [];
  private readonly sample: (TraceRecord | Fault)[] = [];
  private target: FileTranslation | undefined;
  private length = 0;

  constructor(
    private readonly file: FoundFile,
    private readonly choice: FormatChoice,
    private readonly translation: Translation,
  ) {}

  record(record: TraceRecord): void {
    if (this.target) this.target.record(record);
    else this.hold(record, this.records.push(record) >= SAMPLE_RECORDS);
  }

  partialRecord(record: TraceRecord): void {
    this.record(record);
  }

  fault(fault: Fault): void {
    if (this.target) this.target.fault(fault);
    else this.hold(fault, this.faults.push(fault) >= SAMPLE_FAULTS);
  }

  /** Counts the input so far, and decides early if it is large, so that fifty huge records are never held at once. */
  countInput(length: number): void {
    this.length += length;
    if (!this.target && !this.done && this.length > SAMPLE_LENGTH && this.records.length > 1) this.decide();
  }

  /** Starts the format's reader, and gives it the records and faults that were held. */
  settle(format: TraceFormat, isDoubted = false): void {
    this.target = this.translation.open(this.file.path, format, isDoubted);
    for (const item of this.sample.splice(0)) {
      if ("value" in item) this.target.record(item);
      else this.target.fault(item);
    }
    this.records.length = 0;
  }

  /** Returns whether the file was read as a trace. */
  end(): boolean {
    if (!this.target && !this.done) this.decide();
    if (this.hasStrayBytes) this.target?.warning(STRAY_BYTES);
    this.target?.end();
    return this.target !== undefined;
  }

  private hold(item: TraceRecord | Fault, isEnough: boolean): void {
    if (this.done) return;
    this.sample.push(item);
    if (isEnough) this.decide();
  }

  private decide(): void {
    const { formats, forced } = this.choice;
    const { named, path } = this.file;
    const recognises = (format: TraceFormat): boolean => this.records.some(({ value }) => claims(format, value));
    // A file that is mostly prose is no trace, even if it quotes an event.
    const isProse = !named && !hasTraceName(path) && this.faults.length > this.records.length;
    const recognised = isProse ? undefined : (forced ? [forced, ...formats] : formats).find(recognises);
    const format = recognised || (named && this.records.length > 0) ? (forced ?? recognised) : undefined;
    if (format) this.settle(format, format !== recognised);
    else this.done = true;
  }
}

/** An error counts as no, so that a fault in one format does not keep the others from being tried. */
function claims(format: TraceFormat, value: TraceRecord["value"]): boolean {
  try {
    return format.recognises(value);
  } catch {
    return false;
  }
}
