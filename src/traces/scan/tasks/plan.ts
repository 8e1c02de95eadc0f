import { closeSync, openSync, readSync } from "node:fs";
import { constants, gunzipSync } from "node:zlib";
import type { FoundFile } from "../../readers/input/find-files.js";
import { connectedGroups } from "./connected.js";

const LARGE_BYTES = 32 * 2 ** 20;
/** Small enough to share the work evenly, and large enough that handing a task over costs next to nothing. */
const TASK_BYTES = 4 * 2 ** 20;
const SMALL_FILES_PER_TASK = 16;
/** Traces are about this many times larger once they are unzipped. */
const GZIP_RATIO = 5;
const OPENING_BYTES = 8192;

const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}";
const ID_IN_PATH = new RegExp(`${UUID}(?=\\.json|[\\\\/]subagents[\\\\/])|(?<=[\\\\/]chats[\\\\/])${UUID}`, "g");
const ID_IN_TEXT = new RegExp(`(?<="(?:sessionId|session_id|id|parent_thread_id|uuid|messageId)": ?")${UUID}`, "g");
const OTLP_PATH = /\.(?:pb|binpb|otlp)(?:\.gz)?$/i;
const SPAN_TEXT = /"resource_?spans"|(?:span|observation|parent_run)_?id["',]/i;

/** About how many bytes the files hold when they are unzipped. */
export function bytesIn(files: readonly FoundFile[]): number {
  return files.reduce((sum, { path, size = 0 }) => sum + (path.endsWith(".gz") ? size * GZIP_RATIO : size), 0);
}

/**
 * The files of each task. The plan never depends on the number of threads, so neither does a scan's result. A small
 * input is one task, and so is any input with a pipe, which cannot be read twice.
 */
export function planFor(files: FoundFile[]): FoundFile[][] {
  return mayBeLarge(files) && !files.some(isPipe) ? divide(files, TASK_BYTES) : [files];
}

export function mayBeLarge(files: readonly FoundFile[]): boolean {
  return bytesIn(files) >= LARGE_BYTES || files.some(isPipe);
}

function isPipe({ size }: FoundFile): boolean {
  return size === undefined;
}

/**
 * Divides the files into tasks, and keeps together those that look related. That is only a guess, which spares a
 * second reading: tasks that turn out to be related are joined and scanned again.
 */
export function divide(files: readonly FoundFile[], taskBytes: number): FoundFile[][] {
  const tasks: FoundFile[][] = [];
  let room = 0;
  for (const related of connectedGroups(files, likelyKeysOf)) {
    // Only small files share a task, because all files of a task are read again if one is related to another task's.
    if (bytesIn(related) >= taskBytes / SMALL_FILES_PER_TASK) {
      tasks.push(related);
      room = 0;
      continue;
    }
    if (room <= 0) {
      tasks.push([]);
      room = taskBytes;
    }
    for (const file of related) tasks.at(-1)?.push(file);
    room -= bytesIn(related);
  }
  return tasks;
}

/** A subagent names its parent's session, and a copy of a transcript opens with the same ids as its original. */
function likelyKeysOf({ path }: FoundFile): string[] {
  const opening = openingOf(path);
  if (OTLP_PATH.test(path) || SPAN_TEXT.test(opening)) return ["spans"];
  return [...(path.match(ID_IN_PATH) ?? []), ...(opening.match(ID_IN_TEXT) ?? [])];
}

function openingOf(path: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    const buffer = Buffer.allocUnsafe(OPENING_BYTES);
    const bytes = buffer.subarray(0, readSync(descriptor, buffer));
    const unzipped = path.endsWith(".gz") ? gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }) : bytes;
    return unzipped.toString("latin1", 0, OPENING_BYTES);
  } catch {
    // The task that reads the file reports what is wrong with it.
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
