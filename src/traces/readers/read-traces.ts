import type { Limits } from "../../core/events/limits.js";
import type { AgentNames } from "./coding-agents/names.js";
import type { Diagnostic, TraceConsumer } from "./consumer.js";
import type { TraceFormat } from "./format.js";
import { FORMATS } from "./formats.js";
import { bytesOf } from "./input/bytes.js";
import { type FoundFile, findFiles } from "./input/find-files.js";
import { FileReading } from "./input/read-file.js";
import { type FormatChoice, Recognition } from "./input/recognition.js";
import { causeOf } from "./input/system-error.js";
import { Translation } from "./input/translation.js";
import { judgeUnread } from "./input/unread-file.js";

export interface ReadOptions {
  limits: Limits;
  /** The id of the format to read every trace as. Default: recognised from each file's content. */
  from?: string;
  /** In Unix milliseconds. Files last changed before it are not opened. */
  modifiedSince?: number;
  /** The names that the hooks have given to projects, so that their transcripts get the same. */
  agentNames?: AgentNames;
  /** What `-` stands for. Default: the process's standard input. */
  stdin?: AsyncIterable<Uint8Array>;
  /** The most specific first. Default: all built-in formats. */
  formats?: readonly TraceFormat[];
  /** Called after each file. */
  onProgress?(progress: { files: number; totalFiles: number }): void;
}

/** Counts of files. One that gave only a problem is in none of them. */
export interface ReadCounts {
  read: number;
  /** Found in a folder, and plainly no trace. */
  skipped: number;
  tooOld: number;
  /** The skipped files, each with what it is. They are listed only on request. */
  skippedFiles?: Diagnostic[];
}

export interface FilesRead {
  read: number;
  skipped: Diagnostic[];
}

/**
 * Reads files, folders and `-` (standard input), and gives their events to the consumer.
 * Bad input becomes a problem or a warning. Only an unknown `from` throws.
 */
export async function readTraces(paths: string[], options: ReadOptions, consumer: TraceConsumer): Promise<ReadCounts> {
  const { files, problems, skipped, tooOld } = findFiles(paths, options.modifiedSince);
  for (const problem of problems) consumer.problem(problem);
  const counts = await readFiles(files, options, consumer);
  return { read: counts.read, skipped: skipped.length + counts.skipped.length, tooOld };
}

/** Like `readTraces`, for files that have been found already. */
export async function readFiles(
  files: readonly FoundFile[],
  options: ReadOptions,
  consumer: TraceConsumer,
): Promise<FilesRead> {
  const choice = chooseFormats(options);
  const counts: FilesRead = { read: 0, skipped: [] };
  const translation = new Translation(options.limits, consumer, options.agentNames);
  for (const [index, file] of files.entries()) {
    const recognition = new Recognition(file, choice, translation);
    const reading = new FileReading(options.limits, choice.forced ? [choice.forced] : choice.formats, recognition);
    try {
      await reading.read(
        bytesOf(file, options.stdin),
        file.size === undefined ? undefined : file.path,
        options.modifiedSince,
      );
    } catch (error) {
      recognition.fault({ kind: "refused", message: causeOf(error) });
    }
    if (recognition.end()) {
      counts.read++;
    } else {
      const { records, faults } = recognition;
      const judged = judgeUnread({ ...file, opening: reading.opening, records, faults });
      if ("problem" in judged) consumer.problem(judged.problem);
      else counts.skipped.push(judged.skipped);
      if ("warning" in judged && judged.warning) consumer.warning(judged.warning);
    }
    options.onProgress?.({ files: index + 1, totalFiles: files.length });
  }
  translation.finish();
  return counts;
}

function chooseFormats({ from, formats = FORMATS }: ReadOptions): FormatChoice {
  const forced = formats.find((format) => format.id === from);
  if (from !== undefined && !forced) {
    throw new RangeError(`unknown format "${from}"; choose one of ${formats.map((format) => format.id).join(", ")}`);
  }
  return { formats, forced };
}
