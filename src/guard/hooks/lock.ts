import { readFileSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { PRIVATE_FILE, unlessCode } from "./state-files.js";

// A lock is a file that holds its owner's process id. It is written here because proper-lockfile made the whole hook
// 25% slower, and waits up to three seconds after a holder was killed, which would leave the next call unwatched.

/** Short, because the agent waits for the hook. */
const MAX_WAIT_MS = 2000;
/** A lock is held for milliseconds. An older one has a holder that hangs, or whose process id was used again. */
const MAX_HOLD_MS = 5000;
/** A holder writes its id right after it has made the file. A lock that stays empty had its holder killed in between. */
const MAX_EMPTY_MS = 1000;
const RETRY_MS = 8;

/** Runs `act` while no other process has the file. Throws if its turn does not come soon. */
export function withLock<Result>(path: string, act: () => Result): Result {
  const lock = `${path}.lock`;
  const deadline = Date.now() + MAX_WAIT_MS;
  while (!take(lock)) {
    if (Date.now() > deadline) throw new Error(`another process holds ${lock}`);
    if (isAbandoned(lock)) breakLock(lock);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS * (0.5 + Math.random()));
  }
  try {
    return act();
  } finally {
    if (holderOf(lock) === process.pid) remove(lock);
  }
}

function take(lock: string): boolean {
  const isTaken = unlessCode("EEXIST", () => {
    writeFileSync(lock, String(process.pid), { flag: "wx", mode: PRIVATE_FILE });
    return true;
  });
  return isTaken === true;
}

/**
 * Removes an abandoned lock under a second lock. Otherwise, of two processes that both find it abandoned, the slower
 * would remove the new lock that the faster has taken.
 */
function breakLock(lock: string): void {
  const breaker = `${lock}.break`;
  if (take(breaker)) {
    if (isAbandoned(lock)) remove(lock);
    remove(breaker);
  } else if (isAbandoned(breaker)) {
    remove(breaker);
  }
}

function isAbandoned(lock: string): boolean {
  const stats = statSync(lock, { throwIfNoEntry: false });
  if (stats === undefined) return false;
  if (Math.abs(Date.now() - stats.mtimeMs) > (stats.size === 0 ? MAX_EMPTY_MS : MAX_HOLD_MS)) return true;
  const holder = holderOf(lock);
  // The id is read again, because the holder may have ended normally meanwhile, and another may have the lock now.
  return holder > 0 && !isAlive(holder) && holderOf(lock) === holder;
}

/** The holder's process id. It is 0 if the lock is gone, or if the holder has not written its id yet. */
function holderOf(lock: string): number {
  return Number(unlessCode("ENOENT", () => readFileSync(lock, "utf8"))) || 0;
}

function isAlive(pid: number): boolean {
  try {
    // Signal 0 sends nothing: it only tests whether the process exists.
    process.kill(pid, 0);
    // A hook that is killed with its shell stays a zombie until it is reaped, which in a container may be never.
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch (error) {
    // Any other error leaves the holder alive: it may be another user's, or the system may have no /proc.
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

function remove(lock: string): void {
  unlessCode("ENOENT", () => unlinkSync(lock));
}
