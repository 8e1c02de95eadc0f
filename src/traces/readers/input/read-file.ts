import type { Limits } from "../../../core/events/limits.js";
import type { TraceFormat } from "../format.js";
import { hasJsonLine, looksBinary, unreadableKind } from "./binary.js";
import { type Chunks, collect, type Peeked, peek } from "./bytes.js";
import { findCsvHeader, readCsvRecords } from "./csv-records.js";
import { isDatabase, readDatabase } from "./database.js";
import { gunzipped } from "./gunzip.js";
import type { Recognition } from "./recognition.js";
import { FileRecord } from "./record.js";
import { RecordSplitter } from "./record-splitter.js";
import { causeOf } from "./system-error.js";
import { assertReadable, ChunkDecoder } from "./text.js";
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

  /** `path` is given for a regular file. Of a database, only the sessions that were active `since` then are read. */
  read(bytes: Chunks, path: string | undefined, since = 0): Promise<void> {
    return peek(Array.isArray(bytes) ? bytes : this.untilFailure(bytes), async (packed) => {
      if (path !== undefined && isDatabase(packed.head) && (await readDatabase(path, this.formats, since, this.sink)))
        return;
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
    const opening = new ChunkDecoder(content.head).decode(content.head.subarray(0, OPENING_BYTES));
    // Without its zeros, UTF-16 that lacks a mark still looks like a trace, and so is reported and not just skipped.
    this.opening = opening.replaceAll("\0", "");
    const header = findCsvHeader(opening, this.formats);
    if (header) return readCsvRecords(this.texts(content), header, this.limits, this.sink);
    if (!looksBinary(opening)) {
      assertReadable(opening);
      return this.readJson(content);
    }

    const bytes = await collect(content.chunks, this.limits.maxFileBytes);
    if (!bytes) return this.sink.fault(tooLarge("maxFileBytes", this.limits));
    if (this.readBinary(bytes)) return;
    assertReadable(opening);
    if (hasJsonLine(opening)) return this.readJson({ head: bytes, whole: true, chunks: [bytes] });
    this.sink.fault({ kind: "refused", message: "not read: it is binary data in no known format, or damaged" });
  }

  private async readJson({ head, whole, chunks }: Peeked): Promise<void> {
    const decoder = new ChunkDecoder(head);
    const splitter = new RecordSplitter(this.limits, this.sink);
    if (whole) return splitter.push(this.decode(decoder, head), true);
    for await (const chunk of chunks) {
      splitter.push(this.decode(decoder, chunk), false);
      this.sink.countInput(chunk.length);
      if (this.sink.done) return;
    }
    splitter.push("", true);
  }

  private async *texts({ head, chunks }: Peeked): AsyncGenerator<string> {
    const decoder = new ChunkDecoder(head);
    for await (const chunk of chunks) yield this.decode(decoder, chunk);
  }

  private decode(decoder: ChunkDecoder, bytes: Buffer): string {
    const text = decoder.decode(bytes);
    this.sink.hasStrayBytes = decoder.hasStrayBytes;
    return text;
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
