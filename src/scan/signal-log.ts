import type { Signal } from "../detectors/signal.js";
import type { Place } from "../readers/format.js";

export interface PlacedSignal {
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

/**
 * A run's signals, kept until the agent's runs can be put in order. They are packed into
 * JSON arrays, which take far less memory than objects.
 */
export class SignalLog {
  private readonly chunks: string[] = [];
  private recent: PlacedSignal[] = [];

  add(signal: Signal, place: Place): void {
    if (this.recent.push({ signal, place }) >= CHUNK) this.pack();
  }

  pack(): void {
    if (this.recent.length > 0) this.chunks.push(JSON.stringify(this.recent.map(pack)));
    this.recent = [];
  }

  *[Symbol.iterator](): Iterator<PlacedSignal> {
    for (const chunk of this.chunks) yield* (JSON.parse(chunk) as Packed[]).map(unpack);
    yield* this.recent;
  }
}

function pack({ signal, place }: PlacedSignal): Packed {
  const where = [place.line ?? null, place.path ?? null, signal.step ?? null, signal.time ?? null] as const;
  if (signal.kind === "callStarted") return [...where, 0, signal.tool, signal.key];
  if (signal.kind === "callFinished")
    return [...where, 1, signal.tool, signal.attempt, signal.failed && (signal.error ?? 1)];
  if (signal.kind === "usage") return [...where, 2, signal.tokens, signal.costUsd];
  return [...where, { ...signal, step: undefined, time: undefined }];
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
