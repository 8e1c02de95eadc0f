import { readSpooled, Spool, type SpooledText } from "./spool.js";

/** Keys are compared part by part. */
export type SortKey = readonly (string | number)[];

/** Entries in the order of their keys, as blocks that are JSON arrays. */
export type SortedChunk = SpooledText[];

type Keyed = [key: SortKey, value: unknown];

const MAX_CHARS_IN_MEMORY = 2 ** 22;
/** Reading back holds one block of each sorted chunk in memory. */
const BLOCK_CHARS = 2 ** 13;

/** An external merge sort of JSON values: it takes them in any order, and gives them back by key. */
export class SortedSpool<Key extends SortKey, Value> {
  private readonly chunks: SortedChunk[] = [];
  private unsorted: [key: Key, json: string][] = [];
  private chars = 0;

  constructor(
    private readonly spool = new Spool(),
    private readonly maxCharsInMemory = MAX_CHARS_IN_MEMORY,
  ) {}

  add(key: Key, value: Value): void {
    const json = JSON.stringify([key, value]);
    this.unsorted.push([key, json]);
    this.chars += json.length;
    if (this.chars > this.maxCharsInMemory) this.writeChunk();
  }

  /** Gives the values in the order of their keys. Those with equal keys keep the order in which they were added. */
  sorted(): Iterable<[Key, Value]> {
    const inMemory = this.takeBlocks();
    return mergeAll([...this.chunks, inMemory].map((blocks) => this.read(blocks)));
  }

  /** Writes all values to the spool, for another sort to take over with `addChunks`. */
  toChunks(): SortedChunk[] {
    this.writeChunk();
    return this.chunks;
  }

  addChunks(chunks: readonly SortedChunk[]): void {
    for (const chunk of chunks) this.chunks.push(chunk);
  }

  close(): void {
    this.spool.close();
  }

  private writeChunk(): void {
    this.chunks.push(this.takeBlocks().map((block) => this.spool.put(block)));
  }

  /** Sorts what is in memory into JSON arrays. */
  private takeBlocks(): string[] {
    const blocks: string[][] = [];
    let room = 0;
    for (const [, json] of this.unsorted.sort(byKey)) {
      if (room <= 0) {
        blocks.push([]);
        room = BLOCK_CHARS;
      }
      blocks.at(-1)?.push(json);
      room -= json.length;
    }
    this.unsorted = [];
    this.chars = 0;
    return blocks.map((block) => `[${block.join()}]`);
  }

  private *read(blocks: SortedChunk): Generator<[Key, Value]> {
    for (const block of blocks) yield* JSON.parse(readSpooled(block)) as [Key, Value][];
  }
}

function byKey([one]: Keyed, [other]: Keyed): number {
  const at = one.findIndex((part, index) => part !== other[index]);
  if (at === -1) return 0;
  return (one[at] ?? 0) < (other[at] ?? 0) ? -1 : 1;
}

function mergeAll<Entry extends Keyed>(chunks: Generator<Entry>[]): Generator<Entry> {
  const [first] = chunks;
  if (first && chunks.length === 1) return first;
  const half = Math.floor(chunks.length / 2);
  return merge(mergeAll(chunks.slice(0, half)), mergeAll(chunks.slice(half)));
}

function* merge<Entry extends Keyed>(left: Generator<Entry>, right: Generator<Entry>): Generator<Entry> {
  let next = right.next();
  for (const entry of left) {
    for (; !next.done && byKey(next.value, entry) < 0; next = right.next()) yield next.value;
    yield entry;
  }
  for (; !next.done; next = right.next()) yield next.value;
}
