import type { IncomingMessage, ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Store } from "../store/store.js";
import { NoticeStream } from "./notice-stream.js";
import { Refusal } from "./refusal.js";

export const MAX_STREAMS = 100;
const COALESCE_MS = 200;
const KEEP_ALIVE_MS = 15_000;
const STALL_TIMEOUT_MS = 30_000;
const HEADERS = { "content-type": "text/event-stream", "x-accel-buffering": "no" };

/** The clients of `GET /api/v1/stream`. The store wakes them, so they hear of every replica's commits. */
export class NoticeStreams {
  private readonly streams = new Set<NoticeStream>();
  private readonly changed = new Set<string>();
  private readonly unsubscribe: () => void;
  private readonly keepAliveTimer: NodeJS.Timeout;
  private waking: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(private readonly store: Store) {
    this.unsubscribe = store.subscribe((agents) => this.noteChange(agents));
    this.keepAliveTimer = setInterval(() => {
      for (const stream of this.streams) stream.keepAlive();
    }, KEEP_ALIVE_MS).unref();
  }

  async open(request: IncomingMessage, response: ServerResponse): Promise<Response> {
    const lastId = String(request.headers["last-event-id"] ?? "");
    if (!/^\d{0,15}$/.test(lastId)) {
      throw new Refusal("bad_request", "Last-Event-ID must be the id of an event of this stream.");
    }
    const latest = await this.latestSeq();
    if (this.isClosed) throw new Refusal("unavailable", "The server is shutting down.");
    if (this.streams.size >= MAX_STREAMS) {
      throw new Refusal("overloaded", `The stream has ${MAX_STREAMS} clients already.`);
    }
    if (request.method === "HEAD" || response.destroyed) return new Response(null, { headers: HEADERS });
    // An id beyond the latest is from another store.
    const seq = lastId === "" ? latest : Math.min(Number(lastId), latest);
    // Sending an id first lets even a client that has had no event yet reconnect without missing any.
    response.writeHead(200, HEADERS).write(`retry: 2000\nid: ${seq}\n\n`);
    const stream = new NoticeStream(this.store, response, seq, STALL_TIMEOUT_MS);
    this.streams.add(stream);
    response.on("close", () => this.streams.delete(stream));
    void stream.wake();
    return RESPONSE_ALREADY_SENT;
  }

  close(): void {
    this.isClosed = true;
    this.unsubscribe();
    clearInterval(this.keepAliveTimer);
    clearTimeout(this.waking);
    for (const stream of this.streams) stream.end();
  }

  private noteChange(agents: readonly string[]): void {
    if (this.streams.size === 0) return;
    for (const agent of agents) this.changed.add(agent);
    this.waking ??= setTimeout(() => {
      this.waking = undefined;
      for (const stream of this.streams) void stream.wake(this.changed);
      this.changed.clear();
    }, COALESCE_MS);
  }

  /** Reads on to the end, because the notice with the latest time is not always the last that was written. */
  private async latestSeq(): Promise<number> {
    let seq = (await this.store.listNotices({ limit: 1 })).items[0]?.seq ?? 0;
    for (;;) {
      const later = (await this.store.noticesAfter(seq, 1000)).at(-1);
      if (later === undefined) return seq;
      seq = later.seq;
    }
  }
}
