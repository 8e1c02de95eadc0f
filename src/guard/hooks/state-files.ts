import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { STATE_VERSION } from "../../core/engine/saved-state.js";
import type { Json } from "../../core/events/json.js";
import { hashJson } from "../../core/facts/hash.js";

const HEADER = `telltale-hook-1 snapshot-${STATE_VERSION}\n`;
const ANY_HEADER = /^telltale-hook-1 snapshot-(\d+)\n/;
const MAX_AGE_MS = 7 * 86_400_000;
const MAX_FILES = 500;
export const PRIVATE_FILE = 0o600;

/** Makes the folder for the hook's state, which only its user can enter. */
export function stateFolder(home: string): string {
  const folder = join(home, "hooks");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** The key is hashed, since a payload may say anything and must not choose a path. */
export function statePath(folder: string, kind: "session" | "outbox" | "config" | "firing", key: Json): string {
  return join(folder, `${kind}-${hashJson(key)}.state`);
}

/** Undefined if there is none. Throws if the file is damaged, or is from a later version. */
export function readState<State>(path: string): State | undefined {
  return readVersionedState<State>(path)?.state;
}

/** `version` is that of the engine which wrote it. */
export function readVersionedState<State>(path: string): { state: State; version: number } | undefined {
  const bytes = unlessCode("ENOENT", () => readFileSync(path));
  if (bytes === undefined) return undefined;
  const content = intactContent(bytes);
  const [header, version] = ANY_HEADER.exec(content?.toString("latin1", 0, HEADER.length) ?? "") ?? [];
  if (!content || !header || Number(version) > STATE_VERSION) {
    throw new TypeError(`${path} is damaged, or is from a later version of Telltale`);
  }
  // The second copy vouches that `writeState` wrote this.
  return { state: JSON.parse(content.toString("utf8", header.length)) as State, version: Number(version) };
}

export function writeState(path: string, state: object): void {
  writeTwice(path, Buffer.from(`${HEADER}${JSON.stringify(state)}\n`));
}

/** Comparing two copies is far quicker than any checksum in a process that has only just started. */
export function writeTwice(path: string, content: Buffer): void {
  replaceFile(path, Buffer.concat([content, content]), PRIVATE_FILE);
}

/** What `writeTwice` was given, or undefined if the bytes have been damaged since. */
export function intactContent(bytes: Buffer): Buffer | undefined {
  const content = bytes.subarray(0, bytes.length / 2);
  return content.equals(bytes.subarray(content.length)) ? content : undefined;
}

/** A reader sees the old text or the new, never a part. */
export function replaceFile(path: string, text: string | Buffer, mode: number): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, text, { mode });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Removes what sessions that never ended, and processes that were killed, have left behind. */
export function sweep(folder: string, now: number): void {
  const files = readdirSync(folder)
    .filter((name) => /^(?:session|outbox|config|firing|code)-/.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, changedAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now }))
    .sort((one, other) => other.changedAt - one.changedAt);
  for (const [rank, { path, changedAt }] of files.entries()) {
    if (rank >= MAX_FILES || now - changedAt > MAX_AGE_MS) rmSync(path, { force: true });
  }
}

/** Undefined if the system answers with this error code. */
export function unlessCode<Result>(code: string, act: () => Result): Result | undefined {
  try {
    return act();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === code) return undefined;
    throw error;
  }
}
