import { errorCode } from "../driver-errors.js";
import { StoreError } from "../store.js";

const NOT_WRITABLE =
  "cannot be opened for writing. Check that it is a file, and that this user may write it and its folder";

/** What to tell the user, by the error code of SQLite or of the system. */
const EXPLANATIONS: [code: RegExp, trouble: string][] = [
  [/^SQLITE_(BUSY|LOCKED)/, "is busy: another process has held its lock for too long"],
  [/^SQLITE_NOTADB/, "is not a SQLite database, so it was left as it is. Give Telltale a file of its own"],
  [/^SQLITE_READONLY_ROLLBACK/, "holds some other program's unfinished work, so it was left as it is"],
  [/^SQLITE_CORRUPT/, "is damaged. Move it away, then restore a backup or start afresh"],
  [/^(SQLITE_FULL|ENOSPC)/, "cannot grow: the disk is full"],
  [/^(SQLITE_(CANTOPEN|READONLY|PERM)|EACCES|EPERM|EROFS|EISDIR|ENOTDIR|EEXIST)/, NOT_WRITABLE],
];

export function toStoreError(label: string, cause: unknown): StoreError {
  if (cause instanceof StoreError) return cause;
  const trouble = EXPLANATIONS.find(([code]) => code.test(errorCode(cause)))?.[1] ?? "could not be used";
  const detail = cause instanceof Error ? cause.message : String(cause);
  return new StoreError(`${label} ${trouble} (${detail}).`, { cause });
}
