import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { STATE_VERSION } from "../../core/engine/state/saved-state.js";
import { hashJson } from "../../core/events/hash.js";
import type { Json } from "../../core/events/json.js";
import { replaceFile } from "./replace-file.js";

interface VersionedState<State> {
  version: number;
  state: State;
}

const FIRST_HEADER = "telltale-hook-1 snapshot-1\n";
const CHECKSUM_PRIME = 2n ** 64n - 59n;
const MAX_AGE_MS = 7 * 86_400_000;
const MAX_FILES = 500;
export const PRIVATE_FILE = 0o600;

/** Makes the folder for the hook's state, which only its user can enter. */
export function stateFolder(home: string): string {
  const folder = join(home, "hooks");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** The key is hashed, because it comes from a payload, which must not be able to choose a path. */
export function statePath(
  folder: string,
  kind: "session" | "outbox" | "config" | "firing" | "spend",
  key: Json,
): string {
  return join(folder, `${kind}-${hashJson(key)}.state`);
}

/** Undefined if there is none. Throws if the file is damaged, or is from a later version. */
export function readState<State>(path: string): State | undefined {
  const text = unlessCode("ENOENT", () => readFileSync(path, "utf8"));
  if (text === undefined) return undefined;
  const saved = text.startsWith(FIRST_HEADER) ? parseFirstFormat<State>(text) : parseState<State>(text);
  if (saved === undefined || saved.version > STATE_VERSION) {
    throw new TypeError(`${path} is damaged, or is from a later version of Telltale`);
  }
  return saved.state;
}

/** A state file is a line with the format and a checksum, followed by JSON. */
export function writeState(path: string, state: object): void {
  const json = JSON.stringify({ version: STATE_VERSION, state });
  replaceFile(path, headerOf(json) + json, { encoding: "utf8", mode: PRIVATE_FILE });
}

function parseState<State>(text: string): VersionedState<State> | undefined {
  const json = text.slice(text.indexOf("\n") + 1);
  return text.startsWith(headerOf(json)) ? JSON.parse(json) : undefined;
}

/**
 * The checksum reads the bytes as one number and takes its remainder by a prime, which V8 does natively. In a process
 * that has just started, `hashJson` made the whole hook 12% slower, and Node's own checksums need a module loaded.
 */
function headerOf(json: string): string {
  const checksum = BigInt(`0x0${Buffer.from(json).toString("hex")}`) % CHECKSUM_PRIME;
  return `telltale-hook-2 ${checksum}\n`;
}

/** Release 0.1.0 had no checksum. It wrote the header and the JSON twice, and a file is whole if the two copies agree. */
function parseFirstFormat<State>(text: string): VersionedState<State> | undefined {
  const copy = text.slice(0, text.length / 2);
  return text === copy + copy ? { version: 1, state: JSON.parse(copy.slice(FIRST_HEADER.length)) } : undefined;
}

/** Removes what sessions that never ended, and processes that were killed, have left behind. */
export function sweep(folder: string, now: number): void {
  const files = readdirSync(folder)
    .filter((name) => /^(?:session|outbox|config|firing|spend|code)-/.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, changedAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now }))
    .sort((one, other) => other.changedAt - one.changedAt);
  for (const [rank, { path, changedAt }] of files.entries()) {
    if (rank >= MAX_FILES || now - changedAt > MAX_AGE_MS) rmSync(path, { force: true });
  }
}

/** Gives the result of `act`, or undefined if it fails with this system error code. */
export function unlessCode<Result>(code: string, act: () => Result): Result | undefined {
  try {
    return act();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === code) return undefined;
    throw error;
  }
}
