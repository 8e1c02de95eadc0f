import type { Signal } from "../../core/detectors/signal.js";
import { keepLast } from "../../core/facts/keep-last.js";
import type { Place } from "../readers/format.js";
import type { Spool, Ticket } from "./spool.js";

interface PlacedSignal {
  signal: Signal;
  place: Place;
}

type Packed = [
  line: number | null,
  path: string | null,
  step: number | null,
  time: number | null,
  ...fields: unknown[],
];

const CHUNK = 256;

/** A name or an error may be a slice of a long text, all of which it would keep in memory. */
const detached = keepLast((text) => structuredClone(text));

/**
 * A run's signals, kept until the agent's runs can be put in order. In a large scan they are packed into
 * JSON arrays, which take far less memory than objects.
 */
export class SignalLog {
  readonly chunks: Ticket[] = [];
  private recent: PlacedSignal[] = [];

  constructor(private readonly spool: Spool) {}

  add(signal: Signal, place: Place): void {
    if (this.recent.push({ signal, place }) >= CHUNK) this.pack();
  }

  /** The run has ended. */
  close(): void {
    if (this.spool.isSpilling || !this.spool.hasRoomFor(this.recent.length)) this.pack();
    for (const { signal } of this.recent) {
      if ("tool" in signal) signal.tool = detached(signal.tool);
      if ("error" in signal) signal.error &&= detached(signal.error);
    }
  }

  private pack(): void {
    if (this.recent.length > 0) this.chunks.push(this.spool.put(JSON.stringify(this.recent.map(pack))));
    this.recent = [];
  }

  replay(take: (placed: PlacedSignal) => void): void {
    for (const chunk of this.chunks) {
      for (const packed of JSON.parse(this.spool.get(chunk)) as Packed[]) take(unpack(packed));
    }
    for (const placed of this.recent) take(placed);
  }
}

function pack({ signal, place }: PlacedSignal): Packed {
  const { line = null, path = null } = place;
  const { step = null, time = null } = signal;
  if (signal.kind === "callStarted") return [line, path, step, time, 0, signal.tool, signal.key];
  if (signal.kind === "callFinished")
    return [line, path, step, time, 1, signal.tool, signal.attempt, signal.failed && (signal.error ?? 1)];
  if (signal.kind === "usage") return [line, path, step, time, 2, signal.tokens, signal.costUsd];
  return [line, path, step, time, { ...signal, step: undefined, time: undefined }];
}

function unpack([line, path, packedStep, packedTime, tag, first, second, third]: Packed): PlacedSignal {
  const place = { line: line ?? undefined, path: path ?? undefined };
  const step = packedStep ?? undefined;
  const time = packedTime ?? undefined;
  if (tag === 0) {
    const key = typeof second === "string" ? second : undefined;
    return { place, signal: { kind: "callStarted", step, time, tool: String(first), key } };
  }
  if (tag === 1) {
    const error = typeof third === "string" ? third : undefined;
    const failed = third !== false;
    return {
      place,
      signal: { kind: "callFinished", step, time, tool: String(first), attempt: Number(second), failed, error },
    };
  }
  if (tag === 2)
    return { place, signal: { kind: "usage", step, time, tokens: Number(first), costUsd: Number(second) } };
  return { place, signal: { ...(tag as Signal), step, time } as Signal };
}
