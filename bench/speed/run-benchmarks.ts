import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Benchmark, Unavailable } from "./measure.js";
import type { Results } from "./table.js";

export async function runBenchmarks(
  benchmarks: readonly Benchmark[],
  root: string,
  folders: { corpus: string; sessions: string },
): Promise<Results> {
  const corpus = (): string => {
    if (existsSync(join(folders.corpus, "labels.csv"))) return folders.corpus;
    throw new Unavailable(
      'It needs traces and their labels.csv. Assemble them as "The data" in docs/benchmarks.md says, and pass --corpus <folder>.',
    );
  };
  const sessions = (): string => {
    if (existsSync(folders.sessions)) return folders.sessions;
    throw new Unavailable("It needs transcripts of Claude Code, Codex or Gemini CLI: pass --sessions <folder>.");
  };
  const results: Results = { rows: [], skipped: [] };
  for (const benchmark of benchmarks) {
    console.error(`Measuring ${benchmark.name}...`);
    const scratch = mkdtempSync(join(tmpdir(), "telltale-bench-"));
    try {
      results.rows.push(...(await benchmark.measure({ root, corpus, sessions, scratch })));
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      results.skipped.push({ name: benchmark.name, reason: error.message });
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  return results;
}
