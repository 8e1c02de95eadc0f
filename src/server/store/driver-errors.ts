import { StoreError } from "./store.js";

export const TRANSACTION_OVER = new StoreError("The transaction is over. Await all of its work inside it.");

/** The code that a database driver or the system gave an error, or an empty string. */
export function errorCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
