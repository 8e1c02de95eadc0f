/** An event on its way to the server. */
export interface BufferedEvent {
  agent: string;
  id: string;
  json: string;
  bytes: number;
  /** Later events have higher numbers. */
  seq: number;
}

export interface BufferSize {
  events: number;
  bytes: number;
}

const encoder = new TextEncoder();

/** Holds events in order until the server has them. When it is full it drops the oldest, which matter least. */
export class EventBuffer {
  /** How many events were dropped for lack of room. */
  dropped = 0;
  lastSeq = 0;
  private waiting: BufferedEvent[] = [];
  private inFlight: BufferedEvent[] = [];
  private bytes = 0;

  constructor(private readonly bound: BufferSize) {}

  /** The size, including the batch in flight. */
  get size(): BufferSize {
    return { events: this.waiting.length + this.inFlight.length, bytes: this.bytes };
  }

  holdsAnyUpTo(seq: number): boolean {
    return ((this.inFlight[0] ?? this.waiting[0])?.seq ?? Number.POSITIVE_INFINITY) <= seq;
  }

  add(agent: string, id: string, json: string): void {
    const bytes = encoder.encode(json).length;
    if (bytes > this.bound.bytes) {
      this.dropped++;
      return;
    }
    this.waiting.push({ agent, id, json, bytes, seq: ++this.lastSeq });
    this.bytes += bytes;
    while (this.size.events > this.bound.events || this.bytes > this.bound.bytes) {
      this.bytes -= this.waiting.shift()?.bytes ?? 0;
      this.dropped++;
    }
  }

  /** Marks the oldest events that fit, and at least one, as in flight. They stay until `acknowledge` or `requeue`. */
  takeBatch(limit: BufferSize): readonly BufferedEvent[] {
    let bytes = 0;
    const tooMany = this.waiting.findIndex((event, index) => {
      bytes += event.bytes;
      return index > 0 && (index >= limit.events || bytes > limit.bytes);
    });
    this.inFlight = this.waiting.splice(0, tooMany === -1 ? this.waiting.length : tooMany);
    return this.inFlight;
  }

  /** Removes the events in flight, which need not be sent again. */
  acknowledge(): void {
    for (const { bytes } of this.inFlight.splice(0)) this.bytes -= bytes;
  }

  requeue(): void {
    this.waiting = [...this.inFlight, ...this.waiting];
    this.inFlight = [];
  }

  dropAll(): void {
    this.dropped += this.size.events;
    this.waiting = [];
    this.inFlight = [];
    this.bytes = 0;
  }
}
