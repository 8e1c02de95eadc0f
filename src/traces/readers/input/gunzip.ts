import { createGunzip, gunzipSync } from "node:zlib";
import type { Chunks, Peeked } from "./bytes.js";
import type { Fault } from "./record.js";

const MAX_BYTES_AT_ONCE = 16 * 2 ** 20;
/** Deflate expands a thousandfold at most, so this bounds what one write can give. */
const SLICE_BYTES = 2 ** 15;

/** The bytes, decompressed if they are gzip. Damaged data gives what comes before the damage. */
export function gunzipped({ head, whole, chunks }: Peeked, report: (fault: Fault) => void): Chunks {
  if (head[0] !== 0x1f || head[1] !== 0x8b) return chunks;
  const all = whole ? gunzipAtOnce(head) : undefined;
  return all ? [all] : gunzipInSlices(chunks, report);
}

function gunzipAtOnce(bytes: Buffer): Buffer | undefined {
  try {
    // The trailer states the size, which saves joining many small buffers.
    const size = bytes.readUInt32LE(bytes.length - 4);
    if (size > MAX_BYTES_AT_ONCE) return undefined;
    return gunzipSync(bytes, { chunkSize: size + 1024, maxOutputLength: MAX_BYTES_AT_ONCE });
  } catch {
    return undefined;
  }
}

/** This writes to zlib directly, because a piped stream discards the output that it holds when it fails. */
async function* gunzipInSlices(chunks: Chunks, report: (fault: Fault) => void): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: 2 ** 16 });
  const output: Buffer[] = [];
  let failure: NodeJS.ErrnoException | undefined;
  let wake = (): void => {};
  gunzip.on("data", (chunk: Buffer) => output.push(chunk));
  gunzip.on("error", (error) => {
    failure = error;
  });
  gunzip.on("close", () => wake());
  const feed = (slice: Buffer | undefined): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
      if (gunzip.closed) resolve();
      else if (slice) gunzip.write(slice, () => resolve());
      else gunzip.end();
    });
  try {
    for await (const chunk of chunks) {
      for (let start = 0; start < chunk.length && !failure; start += SLICE_BYTES) {
        await feed(chunk.subarray(start, start + SLICE_BYTES));
        yield* output.splice(0);
      }
      if (failure) break;
    }
    await feed(undefined);
    yield* output.splice(0);
  } finally {
    gunzip.destroy();
  }
  if (failure?.code === "Z_BUF_ERROR") report({ kind: "cut", message: "the gzip data is cut off" });
  else if (failure) report({ kind: "refused", message: `the gzip data is damaged: ${failure.message}` });
}
