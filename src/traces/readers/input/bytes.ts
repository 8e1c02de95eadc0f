import { closeSync, createReadStream, openSync, readFileSync, readSync } from "node:fs";
import type { FoundFile } from "./find-files.js";

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** A stream whose opening has been looked at. */
export interface Peeked {
  head: Buffer;
  /** Whether `head` is the whole stream. */
  whole: boolean;
  /** The whole stream, the head included. */
  chunks: Chunks;
}

const MAX_BYTES_AT_ONCE = 2 ** 20;
/** The text of a chunk this small stays in V8's young generation, where it is cheap to collect. */
const CHUNK_BYTES = 2 ** 16;
const HEAD_BYTES = 2 ** 16;

export function bytesOf(file: FoundFile, stdin: AsyncIterable<Uint8Array> | undefined): Chunks {
  if (file.path === "-") return asBuffers(stdin ?? process.stdin);
  if (file.size === undefined) return asBuffers(createReadStream(file.path));
  return file.size <= MAX_BYTES_AT_ONCE ? [readFileSync(file.path)] : readInChunks(file.path);
}

async function* asBuffers(stream: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  for await (const chunk of stream) yield Buffer.from(chunk);
}

function* readInChunks(path: string): Generator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(descriptor, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Hands `use` the stream with its opening, and closes the stream however little of it was read. */
export async function peek<Result>(source: Chunks, use: (peeked: Peeked) => Promise<Result>): Promise<Result> {
  if (Array.isArray(source) && source.length === 1) return use({ head: source[0], whole: true, chunks: source });
  const iterator = Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
  try {
    const opening: Buffer[] = [];
    for (let length = 0; length < HEAD_BYTES; ) {
      const next = await iterator.next();
      if (next.done) return await peek([Buffer.concat(opening)], use);
      opening.push(next.value);
      length += next.value.length;
    }
    const head = Buffer.concat(opening);
    return await use({ head, whole: false, chunks: resume(head, iterator) });
  } finally {
    await iterator.return?.();
  }
}

async function* resume(head: Buffer, rest: AsyncIterator<Buffer> | Iterator<Buffer>): AsyncGenerator<Buffer> {
  yield head;
  for (let next = await rest.next(); !next.done; next = await rest.next()) yield next.value;
}

/** All the bytes, or undefined if there are more than `maxBytes`. */
export async function collect(chunks: Chunks, maxBytes: number): Promise<Buffer | undefined> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    if (length > maxBytes) return undefined;
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}
