import { type BufferSize, bytesOf, exceeds, fitted, isGap, sizeOf, type WaitingEvent } from "./overflow.js";

export interface BufferedEvent extends WaitingEvent {
  agent: string;
  /** Later events have higher numbers. */
  seq: number;
}

/** Holds events in order until the server has them. The bound applies to those that are not in flight. */
export class EventBuffer {
  /** How many events were dropped for lack of room. */
  dropped = 0;
  lastSeq = 0;
  private waiting: BufferedEvent[] = [];
  private inFlight: BufferedEvent[] = [];
  private waitingBytes = 0;

  constructor(private readonly bound: BufferSize) {}

  /** The events, including the batch in flight. */
  get events(): readonly BufferedEvent[] {
    return [...this.inFlight, ...this.waiting];
  }

  /** Counts the batch in flight among the events, but not among the bytes. */
  get size(): BufferSize {
    return { events: this.waiting.length + this.inFlight.length, bytes: this.waitingBytes };
  }

  holdsAnyUpTo(seq: number): boolean {
    return ((this.inFlight[0] ?? this.waiting[0])?.seq ?? Number.POSITIVE_INFINITY) <= seq;
  }

  add(agent: string, event: WaitingEvent): void {
    let added = [{ ...event, agent, seq: ++this.lastSeq }];
    let { bytes } = sizeOf(added);
    // An event that is too large by itself must not push out all those before it.
    if (bytes > this.bound.bytes) {
      added = this.fit(added);
      bytes = sizeOf(added).bytes;
    }
    this.waiting.push(...added);
    this.grow(bytes);
  }

  /** Marks the oldest events that fit, and at least one, as in flight. They stay until `acknowledge` or `requeue`. */
  takeBatch(limit: BufferSize): readonly BufferedEvent[] {
    let bytes = 0;
    const tooMany = this.waiting.findIndex((event, index) => {
      bytes += bytesOf(event.json);
      return index > 0 && (index >= limit.events || bytes > limit.bytes);
    });
    this.inFlight = this.waiting.splice(0, tooMany === -1 ? this.waiting.length : tooMany);
    this.waitingBytes -= sizeOf(this.inFlight).bytes;
    return this.inFlight;
  }

  /** Removes the events in flight, which need not be sent again. */
  acknowledge(): void {
    this.inFlight = [];
  }

  /** Puts the events in flight back, or what `change` makes of them. */
  requeue(change = (events: BufferedEvent[]): BufferedEvent[] => events): void {
    const events = change(this.inFlight);
    this.inFlight = [];
    this.waiting = [...events, ...this.waiting];
    this.grow(sizeOf(events).bytes);
  }

  dropAll(): void {
    this.dropped += countOwn(this.events);
    this.waiting = [];
    this.inFlight = [];
    this.waitingBytes = 0;
  }

  private grow(bytes: number): void {
    this.waitingBytes += bytes;
    if (!exceeds({ events: this.waiting.length, bytes: this.waitingBytes }, this.bound)) return;
    this.waiting = this.fit(this.waiting);
    this.waitingBytes = sizeOf(this.waiting).bytes;
  }

  private fit(events: readonly BufferedEvent[]): BufferedEvent[] {
    const kept = fitted(events, this.bound);
    this.dropped += countOwn(events) - countOwn(kept);
    return kept;
  }
}

export function countOwn(events: readonly WaitingEvent[]): number {
  return events.filter((event) => !isGap(event)).length;
}
