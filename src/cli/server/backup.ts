import { createReadStream, createWriteStream, existsSync, realpathSync, rmSync, statSync } from "node:fs";
import { open, rename } from "node:fs/promises";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { backUp } from "../../server/store/backup/back-up.js";
import { readBackup } from "../../server/store/backup/backup-file.js";
import { shownLocation } from "../../server/store/location.js";
import { StoreError } from "../../server/store/store.js";
import { tell } from "../output.js";
import { cannotWrite } from "../traces/protect-inputs.js";
import { EXIT, UsageError } from "../usage-error.js";
import { partialPath, removeAbandoned } from "./partial-backups.js";
import { chosenStore, describeContents, refuseUrl, type StoreFlags } from "./store-choice.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export async function backup(file: string, flags: StoreFlags): Promise<number> {
  refuseUrl(file);
  const location = await chosenStore(flags);
  if (file !== "-") await refuseToOverwrite(file);
  else if (process.stdout.isTTY) throw new UsageError("A backup is not text. Name a file, or send it down a pipe.");
  const name = file === "-" ? "standard output" : file;
  const save = (bytes: Readable): Promise<void> =>
    (file === "-" ? pipeToOutput(bytes) : writeWhole(file, bytes)).catch((error) => {
      throw error instanceof StoreError ? error : cannotWrite(name, error);
    });
  const { rows } = await backUp(location, save).catch((error) => {
    throw error instanceof StoreError ? new UsageError(error.message) : error;
  });
  tell(`Saved ${describeContents(rows)} from ${shownLocation(location)} to ${name}.`);
  return EXIT.clean;
}

/** Only an earlier backup may be overwritten. Any other file may be the store itself, named by mistake. */
async function refuseToOverwrite(file: string): Promise<void> {
  const stats = existsSync(file) ? statSync(file) : undefined;
  if (!stats || (stats.isFile() && stats.size === 0)) return;
  const refusal = new UsageError(`${file} exists and is not a backup, so it was left as it is. Name a new file.`);
  if (!stats.isFile()) throw refusal;
  const bytes = createReadStream(file);
  await readBackup(bytes)
    .catch(() => Promise.reject(refusal))
    .finally(() => bytes.destroy());
}

function pipeToOutput(bytes: Readable): Promise<void> {
  // Other commands treat a closed pipe as a normal end, but a backup that is cut short has failed.
  process.stdout.removeAllListeners("error").on("error", () => {});
  return pipeline(bytes, process.stdout, { end: false });
}

/** Writes to a temporary file and renames it, so that a failure never leaves half a backup under the name. */
async function writeWhole(file: string, bytes: Readable): Promise<void> {
  const path = existsSync(file) ? realpathSync(file) : file;
  await removeAbandoned(dirname(path));
  const partial = partialPath(path);
  const abandon = (signal: NodeJS.Signals): void => {
    rmSync(partial, { force: true });
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.once(signal, abandon);
  try {
    await pipeline(bytes, createWriteStream(partial, { flags: "wx", mode: 0o600 }));
    await sync(partial, "r+");
    await rename(partial, path);
    // Not every system can sync a folder.
    await sync(dirname(path), "r").catch(() => {});
  } finally {
    for (const signal of SIGNALS) process.off(signal, abandon);
    if (existsSync(partial)) rmSync(partial);
  }
}

async function sync(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}
