import type { Limits } from "../../../core/events/limits.js";
import type { TraceFormat } from "../format.js";
import { hasJsonLine, looksBinary, unreadableKind } from "./binary.js";
import { type Chunks, collect, type Peeked, peek } from "./bytes.js";
import { findCsvHeader, readCsvRecords } from "./csv-records.js";
import { gunzipped } from "./gunzip.js";
import type { Recognition } from "./recognition.js";
import { FileRecord } from "./record.js";
import { RecordSplitter } from "./record-splitter.js";
import { causeOf } from "./system-error.js";
import { type Decode, encodingOf, textDecoder } from "./text.js";
import { tooLarge } from "./too-large.js";

const OPENING_BYTES = 4096;

/** Takes one file from bytes to records: gzip, then a binary form or an encoding, then JSON or CSV. */
export class FileReading {
  /** The file's first characters. */
  opening = "";

  constructor(
    private readonly limits: Limits,
    private readonly formats: readonly TraceFormat[],
    private readonly sink: Recognition,
  ) {}

  read(bytes: Chunks): Promise<void> {
    return peek(Array.isArray(bytes) ? bytes : this.untilFailure(bytes), (packed) => {
      const unpacked = gunzipped(packed, (fault) => this.sink.fault(fault));
      return peek(unpacked, (content) => this.readContent(content));
    });
  }

  /** A stream that fails just ends, so that what came before is still read. */
  private async *untilFailure(bytes: Chunks): AsyncGenerator<Buffer> {
    try {
      yield* bytes;
    } catch (error) {
      this.sink.fault({ kind: "refused", message: causeOf(error) });
    }
  }

  private async readContent(content: Peeked): Promise<void> {
    const kind = unreadableKind(content.head);
    if (kind) return this.sink.fault({ kind: "refused", message: `not read: it is ${kind}` });
    const encoding = encodingOf(content.head);
    const decode = textDecoder(encoding);
    this.opening = textDecoder(encoding)(content.head.subarray(0, OPENING_BYTES), true);
    const header = findCsvHeader(this.opening);
    if (!header && !looksBinary(this.opening)) return this.readJson(content, decode);

    const bytes = await collect(content.chunks, this.limits.maxFileBytes);
    if (!bytes) return this.sink.fault(tooLarge("maxFileBytes", this.limits));
    if (header) return readCsvRecords(decode(bytes, true), header, this.sink);
    if (this.readBinary(bytes)) return;
    if (hasJsonLine(this.opening)) return this.readJson({ head: bytes, whole: true, chunks: [bytes] }, decode);
    this.sink.fault({ kind: "refused", message: "not read: it is binary data in no known format, or damaged" });
  }

  private async readJson({ head, whole, chunks }: Peeked, decode: Decode): Promise<void> {
    const splitter = new RecordSplitter(this.limits, this.sink);
    if (whole) return splitter.push(decode(head, true), true);
    for await (const chunk of chunks) {
      splitter.push(decode(chunk, false), false);
      this.sink.passed(chunk.length);
      if (this.sink.done) return;
    }
    splitter.push(decode(Buffer.alloc(0), true), true);
  }

  private readBinary(bytes: Buffer): boolean {
    for (const format of this.formats) {
      const values = format.decodeBinary?.(bytes);
      if (!values) continue;
      this.sink.settle(format);
      for (const value of values) this.sink.record(new FileRecord(value, {}));
      return true;
    }
    return false;
  }
}
