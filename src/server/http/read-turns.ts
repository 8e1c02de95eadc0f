import type { ServerResponse } from "node:http";
import { getHeapStatistics } from "node:v8";
import { overloaded } from "./requests/request-memory.js";

/** How many reads of each kind run at once. A `page` holds a few megabytes, and a `replay` tens of them. */
const SLOTS = { page: 4, replay: 1 };
/** Below the 30 s after which the client gives up by default. */
const MAX_WAIT_MS = 20_000;
/** If memory runs short, a client that has not taken its answer in this time is dropped. */
const SLOW_MS = 10_000;

export type ReadKind = keyof typeof SLOTS;

/** Makes reads of the store take turns, so that their memory is bounded however many are asked for. */
export class ReadTurns {
  private readonly free = { ...SLOTS };
  /** Oldest first. */
  private readonly waiting: Record<ReadKind, Set<() => void>> = { page: new Set(), replay: new Set() };
  /** The answers that may not have been sent yet, each with the time at which it was ready. */
  private readonly answers = new Map<ServerResponse, number>();

  constructor(private readonly maxUnsentBytes: number = getHeapStatistics().heap_size_limit / 16) {}

  /** Throws a 429 `Refusal` if the turn does not come in time, or if earlier answers still take up the memory. */
  async run<Answer>(kind: ReadKind, response: ServerResponse, read: () => Promise<Answer>): Promise<Answer> {
    await this.acquire(kind);
    try {
      // The dashboard abandons a preview whenever a value changes, and nobody would read that answer.
      if (response.req.socket.destroyed || !this.makeRoom()) throw overloaded();
      const answer = await read();
      this.answers.set(response, performance.now());
      return answer;
    } finally {
      // The answer is written first, so that the next read finds it counted.
      setImmediate(() => this.release(kind));
    }
  }

  private async acquire(kind: ReadKind): Promise<void> {
    if (this.free[kind] > 0) return void this.free[kind]--;
    await new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => {
        this.waiting[kind].delete(start);
        reject(overloaded());
      }, MAX_WAIT_MS);
      const start = (): void => {
        clearTimeout(timer);
        resolve();
      };
      this.waiting[kind].add(start);
    });
  }

  private release(kind: ReadKind): void {
    const [next] = this.waiting[kind];
    if (next === undefined) return void this.free[kind]++;
    this.waiting[kind].delete(next);
    next();
  }

  /** Gives whether the unsent answers leave room for another. */
  private makeRoom(): boolean {
    let unsent = 0;
    for (const [response, readyAt] of [...this.answers].reverse()) {
      const { socket } = response.req;
      const isTooMuch = unsent + response.writableLength > this.maxUnsentBytes;
      if (isTooMuch && !response.writableFinished && performance.now() - readyAt > SLOW_MS) socket.destroy();
      if (response.writableFinished || socket.destroyed) this.answers.delete(response);
      else unsent += response.writableLength;
    }
    return unsent <= this.maxUnsentBytes;
  }
}
