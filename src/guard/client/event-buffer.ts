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

/** Events in order, until the server has them. When it is full the oldest go, since health is about the present. */
export class EventBuffer {
  /** Events that there was no room for. */
  dropped = 0;
  lastSeq = 0;
  private waiting: BufferedEvent[] = [];
  private lent: BufferedEvent[] = [];
  private bytes = 0;
  /** The server may have any event up to this one. */
  private lastLentSeq = 0;

  constructor(private readonly bound: BufferSize) {}

  /** With the batch in flight. */
  get size(): BufferSize {
    return { events: this.waiting.length + this.lent.length, bytes: this.bytes };
  }

  holdsAnyUpTo(seq: number): boolean {
    return ((this.lent[0] ?? this.waiting[0])?.seq ?? Number.POSITIVE_INFINITY) <= seq;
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

  /** Takes back the newest event, if it has this id and has never been sent. */
  withdraw(id: string): boolean {
    const newest = this.waiting.at(-1);
    if (newest?.id !== id || newest.seq <= this.lastLentSeq) return false;
    this.waiting.pop();
    this.bytes -= newest.bytes;
    return true;
  }

  /** The oldest events that fit, and at least one. They stay until `settle` or `takeBack`. */
  lend(limit: BufferSize): readonly BufferedEvent[] {
    let bytes = 0;
    const tooMany = this.waiting.findIndex((event, index) => {
      bytes += event.bytes;
      return index > 0 && (index >= limit.events || bytes > limit.bytes);
    });
    this.lent = this.waiting.splice(0, tooMany === -1 ? this.waiting.length : tooMany);
    this.lastLentSeq = Math.max(this.lastLentSeq, this.lent.at(-1)?.seq ?? 0);
    return this.lent;
  }

  /** The lent events need not be sent again. */
  settle(): void {
    for (const { bytes } of this.lent.splice(0)) this.bytes -= bytes;
  }

  takeBack(): void {
    this.waiting = [...this.lent, ...this.waiting];
    this.lent = [];
  }

  dropAll(): void {
    this.dropped += this.size.events;
    this.waiting = [];
    this.lent = [];
    this.bytes = 0;
  }
}
