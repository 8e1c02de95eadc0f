import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../../events/json.js";
import { hashJson } from "../../facts/hash.js";

const FORMAT = "telltale-hook-1";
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
export function statePath(folder: string, kind: "session" | "outbox" | "config", key: Json): string {
  return join(folder, `${kind}-${hashJson(key)}.state`);
}

/** Undefined if there is none. Throws if the file is damaged, or is from another version. */
export function readState<State>(path: string): State | undefined {
  const text = unlessCode("ENOENT", () => readFileSync(path, "utf8"));
  if (text === undefined) return undefined;
  const [header, body = ""] = text.split("\n");
  if (header !== headerOf(body)) throw new TypeError(`${path} is damaged, or is from another version of Telltale`);
  // The checksum vouches that `writeState` wrote this.
  return JSON.parse(body) as State;
}

export function writeState(path: string, state: object): void {
  const body = JSON.stringify(state);
  replaceFile(path, `${headerOf(body)}\n${body}`, PRIVATE_FILE);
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
    .filter((name) => /^(?:session|outbox|config|code)-/.test(name))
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

function headerOf(body: string): string {
  return `${FORMAT} ${hashJson(body)}`;
}
