import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { AnyEvent } from "../src/core/events/event.js";
import { DEFAULT_LIMITS } from "../src/core/events/limits.js";
import type { Diagnostic } from "../src/traces/readers/consumer.js";
import type { Place } from "../src/traces/readers/format.js";
import { type ReadCounts, type ReadOptions, readTraces } from "../src/traces/readers/read-traces.js";

export interface ReadResult {
  events: AnyEvent[];
  /** One for each event. */
  places: Place[];
  problems: Diagnostic[];
  warnings: Diagnostic[];
  /** The id of the first trace's format. */
  format: string | undefined;
  /** The paths that were read as traces, in order. */
  sources: string[];
  counts: ReadCounts;
}

export async function readPaths(paths: string[], options: Partial<ReadOptions> = {}): Promise<ReadResult> {
  const result: Omit<ReadResult, "counts"> = {
    events: [],
    places: [],
    problems: [],
    warnings: [],
    format: undefined,
    sources: [],
  };
  const counts = await readTraces(
    paths,
    { limits: DEFAULT_LIMITS, ...options },
    {
      open(file, format) {
        result.format ??= format.id;
        result.sources.push(file.path);
        return {
          event(event, place) {
            result.events.push(event);
            result.places.push(place);
          },
          close() {},
        };
      },
      problem: (problem) => result.problems.push(problem),
      warning: (warning) => result.warnings.push(warning),
    },
  );
  return { ...result, counts };
}

/** Reads the content as a file called `name`. An object or array is written as JSON, on one line. */
export async function readTrace(
  content: string | Uint8Array | object,
  { name = "trace.json", ...options }: Partial<ReadOptions> & { name?: string } = {},
): Promise<ReadResult> {
  const folder = mkdtempSync(join(tmpdir(), "telltale-"));
  try {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content));
    return await readPaths([join(folder, name)], options);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The records as JSONL. */
export function jsonLines(records: unknown[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}
