import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { createUnzip } from "node:zlib";
import { excerpt } from "../events/excerpt.js";
import { messageOf } from "../events/printable.js";
import { Refusal } from "./refusal.js";

export interface BodyLimits {
  /** Of one body, before and after decompression. */
  maxBytes: number;
  /** Of all the bodies that are being read or worked on. */
  maxBytesInFlight: number;
  /** For a whole body to arrive. */
  timeoutMs: number;
}

const COMPRESSIONS = ["gzip", "x-gzip", "deflate"];

/** Reads request bodies from the raw stream, within bounds. Only bytes that have arrived count, so a slow sender reserves nothing. */
export class BodyReader {
  private readonly held = new WeakMap<IncomingMessage, number>();
  private bytesInFlight = 0;

  constructor(private readonly limits: BodyLimits) {}

  /** The decompressed body. It counts as in flight until `release`. */
  async read(request: IncomingMessage, maxBytes = this.limits.maxBytes): Promise<Buffer> {
    const encoding = request.headers["content-encoding"]?.trim().toLowerCase() || "identity";
    if (encoding !== "identity" && !COMPRESSIONS.includes(encoding)) {
      const message = `The Content-Encoding "${excerpt(encoding, 40)}" cannot be read. Use gzip, or none.`;
      throw new Refusal("unsupported_media_type", message, { "accept-encoding": "gzip, deflate" });
    }
    if (Number(request.headers["content-length"]) > maxBytes) throw this.tooLarge(maxBytes);
    const sent = await this.collect(request, request, maxBytes);
    // A compressed file is often sent without saying so.
    const isCompressed = encoding !== "identity" || (sent[0] === 0x1f && sent[1] === 0x8b);
    if (!isCompressed || sent.length === 0) return sent;
    const unzip = createUnzip({ chunkSize: 65_536 });
    try {
      return await this.collect(request, unzip.end(sent), maxBytes);
    } finally {
      unzip.destroy();
    }
  }

  release(request: IncomingMessage): void {
    this.bytesInFlight -= this.held.get(request) ?? 0;
    this.held.delete(request);
  }

  // Not `for await`: leaving that early would close the connection before the refusal is sent.
  private collect(request: IncomingMessage, source: Readable, maxBytes: number): Promise<Buffer> {
    const { maxBytesInFlight, timeoutMs } = this.limits;
    return new Promise((resolve, reject) => {
      let chunks: Buffer[] = [];
      let size = 0;
      const settle = (refusal?: Refusal): void => {
        clearTimeout(timer);
        source.off("data", take).off("end", settle);
        if (refusal) reject(refusal);
        else resolve(Buffer.concat(chunks, size));
        chunks = [];
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        size += chunk.length;
        this.bytesInFlight += chunk.length;
        this.held.set(request, (this.held.get(request) ?? 0) + chunk.length);
        if (size > maxBytes) settle(this.tooLarge(maxBytes));
        else if (this.bytesInFlight > maxBytesInFlight) {
          settle(new Refusal("overloaded", "The server is reading too much at once. Send this again shortly."));
        }
      };
      const timer = setTimeout(
        () => settle(new Refusal("timeout", `The body did not arrive within ${timeoutMs / 1000} s.`)),
        timeoutMs,
      );
      source.on("data", take).on("end", settle);
      source.on("error", (error) => {
        const what = source === request ? "was cut off" : "cannot be decompressed";
        settle(new Refusal("bad_request", `The body ${what}: ${messageOf(error)}.`));
      });
    });
  }

  private tooLarge(maxBytes: number): Refusal {
    const advice = maxBytes === this.limits.maxBytes ? " (limits.maxLineBytes). Send smaller batches" : "";
    return new Refusal("too_large", `The body, decompressed, is larger than ${maxBytes} bytes${advice}.`);
  }
}
