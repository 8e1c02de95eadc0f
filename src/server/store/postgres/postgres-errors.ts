import pg from "pg";
import { errorCode } from "../driver-errors.js";
import { StoreError } from "../store.js";

/** What to tell the user, by PostgreSQL's SQLSTATE or the system's error code. */
const EXPLANATIONS: [code: RegExp, trouble: string][] = [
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
  [/^08P01/, "is behind a pooler that has refused the connection"],
  [/^(08|ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)/, "cannot be reached"],
  [/CERT|SIGNATURE/, "has a certificate that cannot be trusted. Name its authority's file with sslrootcert in the URL"],
];

/** The driver's own errors have no code. */
const DRIVER_EXPLANATIONS: [message: RegExp, trouble: string][] = [
  [/password must be a/, "needs a password. Put it in the URL, or in PGPASSWORD"],
  [/channel binding was not/, "offers no login that is bound to TLS, which channel_binding=require asks for"],
  [/does not support SSL/, "offers no TLS, which the sslmode asks for"],
  [/timeout exceeded when trying to connect/, "is busy or cannot be reached: no connection came free in time"],
  [/timeout|terminated|not queryable/, "cannot be reached"],
];

export function toPostgresError(label: string, cause: unknown): StoreError {
  if (cause instanceof StoreError) return cause;
  const code = errorCode(cause);
  // A host with several addresses fails with an error that has a code and no message.
  const detail = (cause instanceof Error ? cause.message : String(cause)) || code;
  const known = code ? EXPLANATIONS.find(([is]) => is.test(code)) : DRIVER_EXPLANATIONS.find(([is]) => is.test(detail));
  return new StoreError(`${label} ${known?.[1] ?? "could not be used"} (${detail}).`, { cause });
}

/** Whether the transaction failed on a lock timeout, a deadlock or a concurrent update, so that a retry may succeed. */
export function isConflict(error: unknown): boolean {
  return error instanceof StoreError && /^(55P03|40001|40P01)/.test(errorCode(error.cause));
}

/** Whether the server rejected a statement. The transaction has then certainly not committed. */
export function isRefusal(error: StoreError | undefined): boolean {
  return error?.cause instanceof pg.DatabaseError && error.cause.severity === "ERROR";
}
