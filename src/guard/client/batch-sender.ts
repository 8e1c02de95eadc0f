import { counted } from "../../core/events/excerpt.js";
import type { IngestAnswer } from "./api.js";
import type { Connection } from "./connection.js";
import type { BufferedEvent, BufferSize, EventBuffer } from "./event-buffer.js";
import { OrchestrationError } from "./orchestration-error.js";
import { postEvents } from "./post-events.js";

/** How one try went. Unless it failed, the batch's events have left the buffer, or will go in smaller batches. */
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
  /** Events that the server has: new ones, and those that it had already. */
  delivered = 0;
  rejected = 0;
  private readonly limit = { ...FULL_BATCH };
  private request: AbortController | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly buffer: EventBuffer,
    private readonly isImport: boolean,
  ) {}

  /** One request, which never throws. `probes` go along, and count for nothing. */
  async attempt(probes: readonly string[]): Promise<Attempt> {
    const { buffer, limit } = this;
    const batch = buffer.lend(limit);
    this.request = new AbortController();
    try {
      const events = [...batch.map(({ json }) => json), ...probes];
      const answer = await postEvents(this.connection, events, { import: this.isImport, signal: this.request.signal });
      limit.events = Math.min(limit.events * 2, FULL_BATCH.events);
      const reasons = new Map(answer.rejected.map(({ index, reason }) => [index, reason]));
      return { answer, ...this.settle(batch, (index) => reasons.get(index)) };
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
    const bytes = batch.reduce((sum, event) => sum + event.bytes, 0);
    const isTooLarge = code === "too_large" && batch.length > 0;
    if (isTooLarge && batch.length === 1) {
      return this.settle(batch, () => `at ${counted(bytes, "byte")}, it is too large for the server`);
    }
    // Sending it again would hold up every later event for good.
    if (code === "bad_request" && batch.length > 0) return this.settle(batch, () => message);
    if (isTooLarge) limit.bytes = bytes / 2;
    // A batch that always takes too long would never get through.
    if (code === "timeout") limit.events = Math.ceil(limit.events / 2);
    this.buffer.takeBack();
    return { failure: isTooLarge ? undefined : failure };
  }

  private settle(batch: readonly BufferedEvent[], reasonFor: (index: number) => string | undefined): Attempt {
    const rejected = batch.flatMap(({ id }, index) => {
      const reason = reasonFor(index);
      return reason === undefined ? [] : [{ id, reason }];
    });
    const delivered = batch.filter((_, index) => reasonFor(index) === undefined);
    this.delivered += delivered.length;
    this.rejected += rejected.length;
    this.buffer.settle();
    return { delivered, rejected };
  }
}
