import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import type { AnyEvent } from "../src/core/events/event.js";
import { jsonLines, type ReadResult, readPaths } from "./read-trace.js";

interface Transcripts extends ReadResult {
  types: string[];
  of(type: string): AnyEvent[];
  /** Each call as its tool and its outcome: an exit code, `ok`, `failed`, `blocked`, `running` or `unjudged`. */
  outcomes: string[];
}

export function outcomesOf(events: AnyEvent[]): string[] {
  return events
    .filter(({ type }) => type === "tool_call")
    .map(({ tool, call, run }) => {
      const result = events.find((each) => each.type === "tool_result" && each.call === call && each.run === run);
      const flag = ["blocked", "running"].find((name) => result?.[name]);
      const judged = result?.ok === undefined ? "unjudged" : result.ok ? "ok" : "failed";
      return `${tool} ${result ? (flag ?? result.exitCode ?? judged) : "open"}`;
    });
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
    return {
      ...result,
      outcomes: outcomesOf(events),
      types: events.map(({ type }) => type),
      of: (type) => events.filter((e) => e.type === type),
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
