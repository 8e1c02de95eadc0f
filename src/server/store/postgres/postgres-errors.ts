import pg from "pg";
import { errorCode } from "../sqlite/sqlite-errors.js";
import { StoreError } from "../store.js";

/** By PostgreSQL's SQLSTATE, or the code that the system gives. */
const TROUBLES: [code: RegExp, trouble: string][] = [
  [/^28/, "refused the login. Check the user and the password in the URL, and the server's pg_hba.conf"],
  [/^3D000/, "does not exist. Create it with CREATE DATABASE, and Telltale will make its tables"],
  [
    /^42501/,
    "does not allow this user enough. Let it create schemas in the database, or own the one that the URL names",
  ],
  [/^25006/, "is read-only, as a standby is. Give the address of the primary"],
  [/^(55P03|40001|40P01)/, "is busy: another transaction has held a lock for too long"],
  [/^57014/, "took too long over a statement"],
  [/^25P03/, "ended a transaction that this process left waiting for too long"],
  [/^53100/, "cannot grow: the disk is full"],
  [/^53200/, "is out of memory. If a batch has thousands of agents, raise max_locks_per_transaction"],
  [/^53300/, "has no connection to spare. Raise its max_connections, or lower pool_size in the URL"],
  [/^57P0/, "is shutting down or starting up"],
  [/^(08|ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)/, "cannot be reached"],
  [/CERT|SIGNATURE/, "has a certificate that cannot be trusted. Name its authority's file with sslrootcert in the URL"],
];

/** The driver's own errors have no code. */
const DRIVER_TROUBLES: [message: RegExp, trouble: string][] = [
  [/password must be a/, "needs a password. Put it in the URL, or in PGPASSWORD"],
  [/does not support SSL/, "offers no TLS, which the sslmode asks for"],
  [/timeout exceeded when trying to connect/, "is busy or cannot be reached: no connection came free in time"],
  [/timeout|terminated|not queryable/, "cannot be reached"],
];

export function toPostgresError(label: string, cause: unknown): StoreError {
  if (cause instanceof StoreError) return cause;
  const code = errorCode(cause);
  // A host with several addresses fails with an error that has a code and no message.
  const detail = (cause instanceof Error ? cause.message : String(cause)) || code;
  const known = code ? TROUBLES.find(([is]) => is.test(code)) : DRIVER_TROUBLES.find(([is]) => is.test(detail));
  return new StoreError(`${label} ${known?.[1] ?? "could not be used"} (${detail}).`, { cause });
}

/** The transaction lost to another, and would do well to try again. */
export function isConflict(error: unknown): boolean {
  return error instanceof StoreError && /^(55P03|40001|40P01)/.test(errorCode(error.cause));
}

/** The server said no to a statement, so what became of the transaction is not in doubt. */
export function isRefusal(error: StoreError | undefined): boolean {
  return error?.cause instanceof pg.DatabaseError && error.cause.severity === "ERROR";
}
