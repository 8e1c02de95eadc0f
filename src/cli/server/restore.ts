import { open } from "node:fs/promises";
import type { Readable } from "node:stream";
import { BackupFileError } from "../../server/store/backup/backup-file.js";
import { restore as restoreStore } from "../../server/store/backup/restore.js";
import { shownLocation } from "../../server/store/location.js";
import { StoreError } from "../../server/store/store.js";
import { causeOf } from "../../traces/readers/input/system-error.js";
import { tell } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import { chosenStore, describeContents, refuseUrl, type StoreFlags } from "./store-choice.js";

export async function restore(file: string, flags: StoreFlags & { replace?: boolean }): Promise<number> {
  refuseUrl(file);
  const location = await chosenStore(flags);
  const name = file === "-" ? "standard input" : file;
  let bytes: Readable | undefined;
  try {
    bytes = file === "-" ? process.stdin : (await open(file)).createReadStream();
    const { rows, createdAt } = await restoreStore(location, bytes, { replace: flags.replace });
    tell(`Restored ${describeContents(rows)}, as of ${createdAt}, to ${shownLocation(location)}.`);
    return EXIT.clean;
  } catch (error) {
    if (error instanceof StoreError) throw new UsageError(error.message);
    if (error instanceof BackupFileError) throw new UsageError(`${name} ${error.message}. The store is as it was.`);
    if (error instanceof Error && "syscall" in error) throw new UsageError(`${name} cannot be read: ${causeOf(error)}`);
    throw error;
  } finally {
    bytes?.destroy();
  }
}
