import type { IncomingMessage, ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import { createUnzip } from "node:zlib";
import { excerpt } from "../../../core/events/excerpt.js";
import { messageOf } from "../../../core/events/printable.js";
import { decodeDocument } from "../../../traces/readers/input/text.js";
import { Refusal } from "../refusal.js";
import { COST, costOfParsing, overloaded, RequestMemory, SMALL_CLAIM } from "./request-memory.js";

const COMPRESSIONS = ["gzip", "x-gzip", "deflate"];
const WHOLE_BODY_MS = 60_000;
const SILENCE_MS = 10_000;
const ANSWER_MS = 30_000;
/** A large body reserves this much more than its bytes, for its chunks and a few hundred events. */
const RESERVED_BESIDE_BYTES = 2 * 2 ** 20;

/** A request's headers and its body, which over gRPC are a call's metadata and its message. */
export type Incoming = Readable & Pick<IncomingMessage, "headers">;

/** Reads request bodies from the raw stream, within bounds. */
export class BodyReader {
  constructor(
    /** Of one body, before and after decompression. */
    private readonly maxBytes: number,
    readonly memory: RequestMemory = new RequestMemory(),
  ) {}

  /** The decompressed body. Its memory stays claimed until `release`. */
  async read(request: Incoming, maxBytes = this.maxBytes): Promise<Buffer> {
    const encoding = request.headers["content-encoding"]?.trim().toLowerCase() || "identity";
    if (encoding !== "identity" && !COMPRESSIONS.includes(encoding)) {
      const message = `The Content-Encoding "${excerpt(encoding, 40)}" cannot be read. Use gzip, or none.`;
      throw new Refusal("unsupported_media_type", message, { "accept-encoding": "gzip, deflate" });
    }
    const announced = Number(request.headers["content-length"] ?? 0);
    if (announced > maxBytes) throw this.tooLarge(maxBytes);
    // A large body reserves its memory up front, or several that arrive together would all be refused half-way.
    const expected = announced * COST.byte;
    if (expected > SMALL_CLAIM) this.memory.reserve(request, expected + RESERVED_BESIDE_BYTES);
    const sent = await this.collect(request, request, maxBytes);
    // A compressed file is often sent without saying so.
    const isCompressed = encoding !== "identity" || (sent[0] === 0x1f && sent[1] === 0x8b);
    if (!isCompressed || sent.length === 0) return sent;
    this.memory.claim(request, COST.decompression);
    const unzip = createUnzip({ chunkSize: 65_536 });
    try {
      return await this.collect(request, unzip.end(sent), maxBytes);
    } finally {
      unzip.destroy();
    }
  }

  /** The text of a JSON body, with the memory to parse it. */
  async readJsonText(request: Incoming, maxBytes?: number): Promise<string> {
    const body = await this.read(request, maxBytes);
    this.memory.claim(request, costOfParsing(body));
    try {
      return decodeDocument(body);
    } catch (error) {
      throw new Refusal("bad_request", `The body cannot be read: ${messageOf(error)}.`);
    }
  }

  /** An answer can be as large as its request, so the memory is free only once the sender has taken it. */
  release(request: Incoming, answer: ServerResponse): void {
    const free = (): void => this.memory.release(request);
    if (answer.destroyed) {
      free();
      return;
    }
    const timeout = setTimeout(() => {
      answer.destroy();
      // An answer that waits behind another on a lost connection never closes.
      free();
    }, ANSWER_MS).unref();
    answer.once("close", () => {
      clearTimeout(timeout);
      free();
    });
  }

  // This avoids `for await`, since leaving that loop early would close the connection before the refusal is sent.
  private collect(request: Incoming, source: Readable, maxBytes: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      let chunks: Buffer[] = [];
      let size = 0;
      let isSettled = false;
      const settle = (refusal?: unknown): void => {
        if (isSettled) return;
        isSettled = true;
        clearTimeout(whole);
        clearTimeout(silence);
        noteArrived();
        source.off("data", take).off("end", settle);
        if (refusal) {
          this.memory.release(request);
          reject(refusal);
        } else resolve(Buffer.concat(chunks, size));
        chunks = [];
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        size += chunk.length;
        silence.refresh();
        try {
          if (size > maxBytes) throw this.tooLarge(maxBytes);
          this.memory.claim(request, COST.chunk + chunk.length * COST.byte);
        } catch (refusal) {
          settle(refusal);
        }
      };
      // Slow decompression is the server's trouble, and an OTLP exporter would not send the body again after a 408.
      const timeOut = (what: string, ms: number): void =>
        settle(source === request ? new Refusal("timeout", `${what} ${ms / 1000} s.`) : overloaded());
      const whole = setTimeout(() => timeOut("The body did not arrive within", WHOLE_BODY_MS), WHOLE_BODY_MS);
      const silence = setTimeout(() => {
        const before = size;
        // If the server itself was stalled, the waiting bytes are read before this check runs.
        setImmediate(() => size === before && timeOut("Nothing of the body came for", SILENCE_MS));
      }, SILENCE_MS);
      const noteArrived = this.memory.noteArriving(request, settle);
      source.on("data", take).on("end", settle);
      source.on("error", (error) => {
        const what = source === request ? "was cut off" : "cannot be decompressed";
        settle(new Refusal("bad_request", `The body ${what}: ${messageOf(error)}.`));
      });
    });
  }

  tooLarge(maxBytes = this.maxBytes): Refusal {
    const advice = maxBytes === this.maxBytes ? " (limits.maxLineBytes). Send smaller batches" : "";
    return new Refusal("too_large", `The body, decompressed, is larger than ${maxBytes} bytes${advice}.`);
  }
}
