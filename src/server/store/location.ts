import { parsePostgresUrl } from "./postgres/postgres-url.js";
import { StoreError } from "./store.js";

const ADVICE = "Give the path of a SQLite file, or a postgres:// URL.";
/** Signs of a mistyped connection string: a misplaced scheme, one without its colon, user:password@, psql's keywords. */
const MISTYPED = [/:\/\//, /^postgres(ql)?\/\//i, /(?<!^[a-z]):.*@/i, /(^|[\s;])(password|dbname|host)=/i];

/** Throws for a location that is neither kind. It may hold a password, so no message repeats more than its scheme. */
export function kindOf(location: string): "sqlite" | "postgres" {
  const text = location.trim();
  if (/^postgres(ql)?:/i.test(text)) return "postgres";
  const scheme = /^([a-z][a-z\d+.:-]+):\/\//i.exec(text)?.[1];
  if (scheme) throw new StoreError(`A ${scheme}:// URL is not supported. ${ADVICE}`);
  if (text === "") throw new StoreError(`The database has no name. ${ADVICE}`);
  // If it were taken for a path, a password in it would become part of a file name, and be printed.
  if (MISTYPED.some((sign) => sign.test(text))) {
    throw new StoreError(`The database looks like a connection string, but is not a URL. ${ADVICE}`);
  }
  return "sqlite";
}

/** The location without its password, for messages. */
export function shownLocation(location: string): string {
  return kindOf(location) === "postgres" ? parsePostgresUrl(location).shown : location;
}
