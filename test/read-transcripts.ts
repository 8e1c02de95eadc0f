import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import type { AnyEvent } from "../src/core/events/event.js";
import { jsonLines, type ReadResult, readPaths } from "./read-trace.js";

interface Transcripts extends ReadResult {
  types: string[];
  of(type: string): AnyEvent[];
}

/** Reads one file of records, or several by their paths in the given order, and expects no problem. */
export async function readTranscripts(content: unknown[] | Record<string, unknown[]>): Promise<Transcripts> {
  const folder = mkdtempSync(join(tmpdir(), "telltale-"));
  try {
    const paths = Object.entries(Array.isArray(content) ? { "trace.jsonl": content } : content).map(
      ([name, records]) => {
        const path = join(folder, name);
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, jsonLines(records));
        return path;
      },
    );
    const result = await readPaths(paths);
    expect(result.problems).toEqual([]);
    const { events } = result;
    return { ...result, types: events.map(({ type }) => type), of: (type) => events.filter((e) => e.type === type) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
