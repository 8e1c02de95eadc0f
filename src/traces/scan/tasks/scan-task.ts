import { settingsFor } from "../../../core/config/parse-config.js";
import { hashJson } from "../../../core/events/hash.js";
import type { FormatSession, TraceFile, TraceFormat } from "../../readers/format.js";
import { FORMATS } from "../../readers/formats.js";
import type { FoundFile } from "../../readers/input/find-files.js";
import { type FilesRead, type ReadOptions, readFiles } from "../../readers/read-traces.js";
import type { ScanPart } from "../merged-scopes.js";
import { Scanner, type ScanOptions } from "../scanner.js";
import { Spool } from "../spool.js";

export type TaskOptions = Omit<ScanOptions, "observe" | "takenNames"> & Pick<ReadOptions, "from" | "agentNames">;

/** Some files of a large scan. A task and its result are plain data, so that they can cross threads. */
export interface ScanTask {
  files: FoundFile[];
  options: TaskOptions;
  /** The names of its files that a file of another task has given to an agent. */
  takenNames: string[];
}

export interface TaskResult {
  part: ScanPart;
  counts: FilesRead;
  /** The files whose traces named no agent. */
  unnamedFiles: TraceFile[];
  /** Hashes of the ids by which its files may be tied to others. Tasks that share one must be scanned as one. */
  keys: Float64Array;
}

/** All tasks of a thread write to one temporary file, which the main thread reads. It lasts as long as the process. */
const spool = new Spool();

/** Reads a task's files and judges their runs. This is the entry point of a worker thread. */
export async function runTask({ files, options, takenNames }: ScanTask): Promise<TaskResult> {
  const spanning = new Map<string, FormatSession>();
  const formats = FORMATS.map((format): TraceFormat => {
    const start = (): FormatSession => {
      const session = format.start();
      if (format.spansFiles) spanning.set(format.id, session);
      return session;
    };
    return { ...format, start };
  });
  const scanner = new Scanner({ ...options, takenNames }, spool);
  const { limits } = settingsFor(options.config);
  const { from, agentNames } = options;
  const counts = await readFiles(files, { from, agentNames, limits, formats, modifiedSince: options.since }, scanner);
  const keys = [...spanning].flatMap(([id, session]) => (session.keys?.() ?? [""]).map((key) => `${id} ${key}`));
  return {
    part: scanner.toPart(),
    counts,
    unnamedFiles: scanner.unnamedFiles,
    keys: Float64Array.from(new Set(keys), hashOf),
  };
}

/** A scan has a key for each record of a transcript, so they are kept as numbers. A collision only joins two tasks. */
function hashOf(key: string): number {
  return Number.parseInt(hashJson(key), 36);
}
