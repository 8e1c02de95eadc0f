import { createHash } from "node:crypto";
import { readdir, rm, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { errorCode } from "../../server/store/driver-errors.js";

// A backup is written under a name that tells which process writes it, so that a later one can tell if that was killed.

const PARTIAL = /\.([\da-f]{8})-(\d+)\.telltale-partial$/;
const HOST = createHash("sha256").update(hostname()).digest("hex").slice(0, 8);
/** Another machine's processes cannot be seen, and ids are reused, so a file that has not grown for this long goes too. */
const ABANDONED_MS = 3_600_000;

export function partialPath(path: string): string {
  return `${path}.${HOST}-${process.pid}.telltale-partial`;
}

/** Deletes what killed backups have left in a folder, whatever they were to be called. */
export async function removeAbandoned(folder: string): Promise<void> {
  // Neither a folder that may not be listed nor a file of another user is a reason to fail the backup.
  const names = await readdir(folder).catch(() => []);
  await Promise.allSettled(
    names.map(async (name) => {
      const [, host, pid] = PARTIAL.exec(name) ?? [];
      if (pid === undefined) return;
      const path = join(folder, name);
      const isKilled = host === HOST && !isAnotherProcess(Number(pid));
      if (isKilled || Date.now() - (await stat(path)).mtimeMs > ABANDONED_MS) await rm(path);
    }),
  );
}

function isAnotherProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}
