import { counted } from "../../core/events/excerpt.js";
import type { IngestAnswer } from "./api.js";
import type { Connection } from "./connection.js";
import { type BufferedEvent, countOwn, type EventBuffer } from "./event-buffer.js";
import { OrchestrationError } from "./orchestration-error.js";
import { type BufferSize, bytesOf, gapsFor, isGap, shed } from "./overflow.js";
import { postEvents } from "./post-events.js";

/** The result of one request. Without a `failure`, the events have left the buffer or will go in smaller batches. */
export interface Attempt {
  failure?: OrchestrationError;
  answer?: IngestAnswer;
  delivered?: BufferedEvent[];
  /** Events that the server will never take. */
  rejected?: { id: string; reason: string }[];
}

export const FULL_BATCH: BufferSize = { events: 500, bytes: 2 ** 20 };

/** Sends a buffer's oldest events, in batches of a size that the server has shown it can take. */
export class BatchSender {
  /** How many events the server has, including duplicates that it already had. */
  delivered = 0;
  rejected = 0;
  private readonly limit = { ...FULL_BATCH };
  private request: AbortController | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly buffer: EventBuffer,
    private readonly isImport: boolean,
  ) {}

  /** Sends one request, and never throws. `probes` are sent along, but are not counted. */
  async attempt(probes: readonly string[]): Promise<Attempt> {
    const { buffer, limit } = this;
    const batch = buffer.takeBatch(limit);
    this.request = new AbortController();
    try {
      const events = [...batch.map(({ json }) => json), ...probes];
      const answer = await postEvents(this.connection, events, { import: this.isImport, signal: this.request.signal });
      limit.events = Math.min(limit.events * 2, FULL_BATCH.events);
      const reasons = new Map(answer.rejected.map(({ index, reason }) => [index, reason]));
      // The server has itself put a gap in the place of each event that it rejected.
      buffer.acknowledge();
      return { answer, ...this.count(batch, (index) => reasons.get(index)) };
    } catch (error) {
      const failure =
        error instanceof OrchestrationError
          ? error
          : new OrchestrationError(`${counted(batch.length, "event")} could not be sent.`, "internal");
      return this.recover(batch, failure);
    }
  }

  /** Breaks off the request in flight. */
  interrupt(): void {
    this.request?.abort();
  }

  private recover(batch: readonly BufferedEvent[], failure: OrchestrationError): Attempt {
    const { limit } = this;
    const { code, message } = failure;
    const bytes = batch.reduce((sum, { json }) => sum + bytesOf(json), 0);
    const isTooLarge = code === "too_large" && batch.length > 0;
    if (isTooLarge && batch.length === 1) {
      if (batch[0]?.lean === undefined) {
        return this.reject(batch, `at ${counted(bytes, "byte")}, it is too large for the server`);
      }
      this.buffer.requeue((events) => events.map(shed));
      return {};
    }
    // A bad request is not retried, because it would hold up every later event for good.
    if (code === "bad_request" && batch.length > 0) return this.reject(batch, message);
    if (isTooLarge) limit.bytes = bytes / 2;
    // Smaller batches are tried after a timeout, because a batch that always takes too long would never get through.
    if (code === "timeout") limit.events = Math.ceil(limit.events / 2);
    this.buffer.requeue();
    return { failure: isTooLarge ? undefined : failure };
  }

  private reject(batch: readonly BufferedEvent[], reason: string): Attempt {
    this.buffer.requeue(gapsFor);
    return this.count(batch, () => reason);
  }

  private count(batch: readonly BufferedEvent[], reasonFor: (index: number) => string | undefined): Attempt {
    const rejected = batch.flatMap((event, index) => {
      const reason = reasonFor(index);
      return reason === undefined || isGap(event) ? [] : [{ id: event.id, reason }];
    });
    const delivered = batch.filter((_, index) => reasonFor(index) === undefined);
    this.delivered += countOwn(delivered);
    this.rejected += rejected.length;
    return { delivered, rejected };
  }
}
