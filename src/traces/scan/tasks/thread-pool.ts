import { availableParallelism, totalmem } from "node:os";
import type { FoundFile } from "../../readers/input/find-files.js";
import type { Scanner } from "../scanner.js";
import { bytesIn } from "./plan.js";
import { runTasks } from "./run-tasks.js";
import { runTask, type ScanTask, type TaskOptions, type TaskResult } from "./scan-task.js";

interface ThreadOptions extends TaskOptions {
  /** Default: one for each core, as far as the size of the input and the memory allow. */
  threads?: number;
  onProgress?(progress: { files: number; totalFiles: number }): void;
}

interface Pool {
  run(task: ScanTask): Promise<TaskResult>;
  destroy(): Promise<void>;
}

/** Each thread compiles the engine anew, and with less to read than this it would not make up for that. */
const MIN_BYTES_PER_THREAD = 48 * 2 ** 20;
/** In a container, Node sees all of the host's cores, whose threads might not fit in the container's memory. */
const MEMORY_PER_THREAD = 256 * 2 ** 20;

/** Scans the files by their plan, and adds what the tasks give to `scanner`. */
export async function scanInTasks(
  files: readonly FoundFile[],
  plan: readonly FoundFile[][],
  { threads = defaultThreads(bytesIn(files)), onProgress, ...options }: ThreadOptions,
  scanner: Scanner,
): Promise<TaskResult["counts"]> {
  const pool = threads === 1 ? mainThreadPool() : await workerPool(Math.min(threads, plan.length));
  const done = new Set<FoundFile>();
  const run = async (task: ScanTask): Promise<TaskResult> => {
    const result = await pool.run(task);
    for (const file of task.files) done.add(file);
    onProgress?.({ files: done.size, totalFiles: files.length });
    return result;
  };
  const total: TaskResult["counts"] = { read: 0, skipped: [] };
  for (const { part, counts } of await runTasks(files, plan, options, run).finally(() => pool.destroy())) {
    scanner.addPart(part);
    total.read += counts.read;
    for (const file of counts.skipped) total.skipped.push(file);
  }
  return total;
}

function defaultThreads(bytes: number): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || totalmem());
  const most = Math.min(availableParallelism(), bytes / MIN_BYTES_PER_THREAD, memory / MEMORY_PER_THREAD);
  return Math.max(1, Math.floor(most));
}

/** Runs the tasks one after another. */
function mainThreadPool(): Pool {
  let last: Promise<unknown> = Promise.resolve();
  const run = (task: ScanTask): Promise<TaskResult> => {
    const result = last.then(() => runTask(task));
    last = result;
    return result;
  };
  return { run, destroy: async () => {} };
}

async function workerPool(threads: number): Promise<Pool> {
  const { Tinypool } = await import("tinypool");
  return new Tinypool({
    filename: new URL("./scan-task.js", import.meta.url).href,
    name: "runTask",
    minThreads: threads,
    maxThreads: threads,
    // A thread's spool must stay open after the thread has ended.
    trackUnmanagedFds: false,
  });
}
