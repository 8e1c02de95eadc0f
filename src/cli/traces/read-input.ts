import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { setFlagsFromString } from "node:v8";
import { settingsFor } from "../../core/config/parse-config.js";
import { parseDuration } from "../../core/events/duration.js";
import { counted } from "../../core/events/excerpt.js";
import { describeFilter } from "../../core/events/slice-filter.js";
import { parseTime } from "../../core/events/time.js";
import { readAgentNames } from "../../guard/hooks/project-names.js";
import type { AgentNames } from "../../traces/readers/coding-agents/names.js";
import { usualFolders } from "../../traces/readers/coding-agents/usual-folders.js";
import type { TraceConsumer } from "../../traces/readers/consumer.js";
import { FORMATS } from "../../traces/readers/formats.js";
import { findFiles } from "../../traces/readers/input/find-files.js";
import { type ReadCounts, readFiles, readTraces } from "../../traces/readers/read-traces.js";
import type { ScanResult } from "../../traces/scan/result.js";
import { Scanner, type ScanOptions } from "../../traces/scan/scanner.js";
import { mayBeLarge, planFor } from "../../traces/scan/tasks/plan.js";
import { scanInTasks } from "../../traces/scan/tasks/thread-pool.js";
import { telltaleHome } from "../home.js";
import { tell } from "../output.js";
import { UsageError } from "../usage-error.js";
import { ReadProgress } from "./read-progress.js";

/** The flags of every command that reads traces. */
export interface InputFlags {
  from?: string;
  config?: string;
  agent?: string;
  now?: string;
  since?: string;
}

type Setup = Omit<ScanOptions, "agent" | "now" | "since">;

/** What the paths and the flags ask for. */
interface Input {
  paths: string[];
  from: string | undefined;
  agentNames: AgentNames;
  /** `--since` as it was written, or its default. */
  age: string | undefined;
  shared: Pick<ScanOptions, "agent" | "now" | "since">;
}

const RECENT = "7d";

/** Reads the traces once, and judges them under each setup. Without paths, it reads the coding agents' recent ones. */
export async function scanInput<const Setups extends readonly [Setup, ...Setup[]]>(
  given: readonly string[],
  flags: InputFlags,
  ...setups: Setups
): Promise<{ [Index in keyof Setups]: ScanResult }> {
  return (await scanAndShare(given, flags, setups, [])).results;
}

/** Like `scanInput`, but `others` get the events too, and `shared` has what the flags mean to a `Scanner`. */
export async function scanAndShare<const Setups extends readonly [Setup, ...Setup[]]>(
  given: readonly string[],
  flags: InputFlags,
  setups: Setups,
  others: readonly TraceConsumer[],
): Promise<{ results: { [Index in keyof Setups]: ScanResult }; shared: Input["shared"] }> {
  const input = resolveInput(given, flags);
  const { from, agentNames, paths, shared } = input;
  const scanners = setups.map((setup) => new Scanner({ ...setup, ...shared }));
  const progress = new ReadProgress();
  const options = { from, agentNames, modifiedSince: shared.since, limits: settingsFor(setups[0].config).limits };
  const consumer = toAll([...others, ...scanners], progress);
  const files = await readTraces(paths, { ...options, onProgress: progress.countFiles }, consumer);
  progress.clear();
  const results = scanners.map((scanner) => finishScan(scanner, files, input));
  return { results: results as { [Index in keyof Setups]: ScanResult }, shared };
}

/** Like `scanInput` with one setup, but a large input is divided into tasks, which threads can share. */
export async function scanOnThreads(
  given: readonly string[],
  flags: InputFlags & { skipped?: boolean },
  setup: Omit<Setup, "observe">,
  threads: number | undefined,
): Promise<ScanResult> {
  const input = resolveInput(given, flags);
  const { from, agentNames, paths, shared } = input;
  const options = { ...setup, ...shared, from, agentNames };
  const scanner = new Scanner(options);
  const { files, problems, skipped, tooOld } = findFiles(paths, shared.since);
  for (const problem of problems) scanner.problem(problem);
  const progress = new ReadProgress();
  const onProgress = progress.countFiles;
  const plan = planFor(files);
  // V8 lets the heap grow to four times what is in use. The flag takes over 40% off the peak memory on a large file.
  if (plan.some(mayBeLarge)) setFlagsFromString("--heap-growing-percent=30");
  const { limits } = settingsFor(setup.config);
  const counts =
    plan.length > 1
      ? await scanInTasks(files, plan, { ...options, threads, onProgress }, scanner)
      : await readFiles(
          files,
          { from, agentNames, limits, onProgress, modifiedSince: shared.since },
          toAll([scanner], progress),
        );
  progress.clear();
  const skippedFiles = [...skipped, ...counts.skipped].sort((one, other) => (one.source < other.source ? -1 : 1));
  const listed = flags.skipped ? { skippedFiles } : {};
  return finishScan(scanner, { read: counts.read, skipped: skippedFiles.length, tooOld, ...listed }, input);
}

function resolveInput(given: readonly string[], flags: InputFlags): Input {
  const { from, agent } = flags;
  if (from !== undefined && !FORMATS.some(({ id }) => id === from)) {
    throw new UsageError(`--from ${from} is no format; choose one of ${FORMATS.map(({ id }) => id).join(", ")}`);
  }
  const now = readNow(flags.now);
  const age = flags.since ?? (given.length === 0 ? RECENT : undefined);
  const since = age === undefined ? undefined : readSince(age, now ?? Date.now());
  const paths = given.length > 0 ? [...given] : lookInUsualFolders(age);
  return { from, agentNames: readAgentNames(telltaleHome()), paths, age, shared: { agent, now, since } };
}

function finishScan(scanner: Scanner, files: ReadCounts, { paths, age }: Input): ScanResult {
  const result = scanner.finish(files);
  if (result.runs.length === 0 && scanner.runsOutsideSlice > 0) {
    const message = `none of its ${counted(scanner.runsOutsideSlice, "run")} has ${describeFilter(scanner.slice)}`;
    result.problems.push({ source: paths.join(", "), message });
  } else if (result.scorecards.length === 0 || files.read === 0) {
    explainNothing(result, paths, files.tooOld + scanner.runsTooOld > 0 ? age : undefined);
  }
  return result;
}

function readNow(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const now = text === "now" ? Date.now() : parseTime(text);
  if (now === undefined) throw new UsageError(`--now ${text} is no time; write 2026-03-02T09:00:00Z, or "now"`);
  return now;
}

function readSince(text: string, now: number): number {
  const seconds = /[a-z]$/i.test(text) ? parseDuration(text) : undefined;
  const since = seconds === undefined ? (/^\d{1,7}$/.test(text) ? undefined : parseTime(text)) : now - seconds * 1000;
  if (since === undefined)
    throw new UsageError(`--since ${text} is neither an age such as 7d nor a time such as 2026-03-02`);
  return since;
}

function lookInUsualFolders(age: string | undefined): string[] {
  const folders = usualFolders(process.env, homedir()).map((folder) => ({
    ...folder,
    exists: existsSync(folder.path),
  }));
  tell(`Looking for coding agents' transcripts (--since ${age}) in:`);
  for (const { client, path, exists } of folders) {
    // A client's second folder is rare, so it is named only if it is there.
    const isFirst = folders.find((folder) => folder.client === client)?.path === path;
    if (exists || isFirst) tell(`  ${path}${exists ? "" : " (not there)"}`);
  }
  return folders.filter(({ exists }) => exists).map(({ path }) => path);
}

/** Adds a problem that says why no trace was found, so that an empty scan never passes for a healthy one. */
function explainNothing({ problems, files }: ScanResult, paths: readonly string[], age: string | undefined): void {
  if (problems.length > 0) return;
  let message = "no runs found in it";
  if (age !== undefined) message = `no traces since ${age}; widen --since to read the older ones`;
  else if (paths.length === 0) message = "no traces found; name a file or a folder, as in: telltale scan ./traces";
  else if (files.read === 0) {
    const skipped = files.skipped > 0 ? ` among ${counted(files.skipped, "file")}` : "";
    message = `no traces found${skipped}; name a file to see why it is not one`;
  }
  problems.push({ source: paths.join(", ") || "the usual folders", message });
}

function toAll(consumers: readonly TraceConsumer[], progress: ReadProgress): TraceConsumer {
  return {
    open(file, format) {
      const opened = consumers.map((consumer) => consumer.open(file, format));
      return {
        event(event, place) {
          for (const each of opened) each.event(event, place);
          progress.countEvent();
        },
        close() {
          for (const each of opened) each.close();
        },
      };
    },
    problem(diagnostic) {
      for (const consumer of consumers) consumer.problem(diagnostic);
    },
    warning(diagnostic) {
      for (const consumer of consumers) consumer.warning(diagnostic);
    },
  };
}
