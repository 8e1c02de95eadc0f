import { getHeapStatistics } from "node:v8";
import { Refusal } from "../refusal.js";

/** What each part of a request is reckoned to take, in bytes, with all the copies made of it until it is stored. */
export const COST = {
  /** Of a body, both as it was sent and decompressed. */
  byte: 8,
  /** A piece of a body, however short. */
  chunk: 250,
  decompression: 200_000,
  /** A JSON object or array, or a protobuf field. */
  container: 200,
  /** A JSON key or list item. */
  member: 50,
  /** An event or a span. */
  item: 5000,
  /** An agent that a batch names. */
  agent: 40_000,
};

const COST_OF_BYTE = Uint16Array.from({ length: 256 }, (_, byte) => {
  const char = String.fromCharCode(byte);
  if (char === "{" || char === "[") return COST.container;
  return char === "," || char === ":" ? COST.member : 0;
});

/** The memory that the JSON in a body takes once it is parsed. Strings count too, since JSON in them is parsed as well. */
export function costOfParsing(body: Buffer): number {
  let cost = 0;
  for (let index = 0; index < body.length; index++) cost += COST_OF_BYTE[body[index] as number] as number;
  return cost;
}

const HEAP_SHARE = 1 / 3;
/** A request up to this cost counts as small. A forwarder's fullest batch does. */
export const SMALL_CLAIM = 16 * 2 ** 20;
/** Large requests get only this share, so that a flood of them does not shut out ordinary senders. */
const LARGE_SHARE = 3 / 4;
const SLOW_MS = 2000;

/** Shares a fixed amount of memory among the requests in flight. A request is any object that stands for one. */
export class RequestMemory {
  private readonly claims = new WeakMap<object, number>();
  private readonly unspent = new WeakMap<object, number>();
  /** Oldest first. */
  private readonly arriving = new Map<object, { since: number; turnAway(refusal: Refusal): void }>();
  private claimed = 0;

  constructor(private readonly total: number = getHeapStatistics().heap_size_limit * HEAP_SHARE) {}

  /** Throws a `Refusal`, and adds nothing: 413 if the request could never fit, and 429 if it does not now. */
  claim(request: object, bytes: number): void {
    const unspent = this.unspent.get(request) ?? 0;
    if (bytes > unspent) this.take(request, bytes - unspent);
    if (unspent > 0) this.unspent.set(request, Math.max(0, unspent - bytes));
  }

  /** Claims memory in advance. The request's later claims draw on it, so newer requests cannot crowd them out. */
  reserve(request: object, bytes: number): void {
    this.take(request, bytes);
    this.unspent.set(request, bytes);
  }

  release(request: object): void {
    this.claimed -= this.claims.get(request) ?? 0;
    this.claims.delete(request);
    this.unspent.delete(request);
  }

  /**
   * Marks a body as still arriving, until the returned function is called. If it is slow and memory runs short,
   * `turnAway` is called, and must release the request's memory.
   */
  noteArriving(request: object, turnAway: (refusal: Refusal) => void): () => void {
    this.arriving.set(request, { since: performance.now(), turnAway });
    return () => void this.arriving.delete(request);
  }

  private take(request: object, bytes: number): void {
    const own = (this.claims.get(request) ?? 0) + bytes;
    if (own > this.total * LARGE_SHARE) throw tooLarge();
    const isSmall = own <= SMALL_CLAIM;
    if (isSmall) this.displaceSlow(request, bytes);
    if (this.claimed + bytes > (isSmall ? this.total : this.total * LARGE_SHARE)) throw overloaded();
    this.claims.set(request, own);
    this.claimed += bytes;
  }

  /** Turns away slow senders, of which a few could otherwise hold all the memory until their time is up. */
  private displaceSlow(claimant: object, bytes: number): void {
    if (this.claimed + bytes <= this.total) return;
    for (const [request, { since, turnAway }] of this.arriving) {
      if (request === claimant || performance.now() - since < SLOW_MS) return;
      turnAway(overloaded());
      if (this.claimed + bytes <= this.total) return;
    }
  }
}

function tooLarge(): Refusal {
  const advice = "Send smaller batches, or start the server with a larger --max-old-space-size.";
  return new Refusal("too_large", `The request needs more memory than this server has for one. ${advice}`);
}

export function overloaded(): Refusal {
  return new Refusal("overloaded", "The server is working on too much at once. Send this again shortly.");
}
