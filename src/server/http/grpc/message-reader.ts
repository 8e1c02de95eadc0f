import type { Readable } from "node:stream";
import { Refusal } from "../refusal.js";
import { overloaded } from "../requests/request-memory.js";

/** What the messages that are still arriving may take in all, if each is as large as the limit allows. */
const ARRIVING_BYTES = 512 * 2 ** 20;
/** Flow control lets each waiting call send 64 KB. */
const MAX_WAITING = 1000;
const SLOW_MS = 2000;
const WHOLE_MESSAGE_MS = 60_000;

/**
 * Reads the one message of each gRPC call. The library gathers and decompresses a message before its size is known, so
 * calls take turns at that, and flow control holds back those that wait.
 */
export class MessageReader {
  private free: number;
  /** Oldest first. */
  private readonly waiting = new Set<() => void>();

  constructor(maxBytes: number) {
    this.free = Math.ceil(ARRIVING_BYTES / maxBytes);
  }

  /** Gives undefined if the call has ended first, as when its sender gave up or the library refused the message. */
  read(call: Readable): Promise<Buffer | undefined> {
    if (this.waiting.size >= MAX_WAITING) return Promise.reject(overloaded());
    let watch: NodeJS.Timeout | undefined;
    let start = (): void => {};
    return new Promise<Buffer | undefined>((resolve, reject) => {
      start = () => {
        const since = performance.now();
        watch = setInterval(() => {
          // A slow sender gives up its turn if others wait. It is told to send again, so nothing is lost.
          if (this.waiting.size > 0) reject(overloaded());
          else if (performance.now() - since >= WHOLE_MESSAGE_MS)
            reject(new Refusal("timeout", `The message did not arrive within ${WHOLE_MESSAGE_MS / 1000} s.`));
        }, SLOW_MS);
        call.once("data", resolve).once("end", () => reject(new Refusal("bad_request", "The call has no message.")));
      };
      call.once("close", () => resolve(undefined));
      this.waiting.add(start);
      this.startNext();
    }).finally(() => {
      clearInterval(watch);
      if (!this.waiting.delete(start)) this.free++;
      this.startNext();
    });
  }

  private startNext(): void {
    const [next] = this.waiting;
    if (next === undefined || this.free === 0) return;
    this.free--;
    this.waiting.delete(next);
    next();
  }
}
