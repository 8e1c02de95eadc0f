const CAUSES = new Map([
  ["ENOENT", "no such file or folder"],
  ["ENOTDIR", "no such file or folder: a part of the path is a file"],
  ["EISDIR", "it is a folder"],
  ["EACCES", "permission denied"],
  ["EPERM", "permission denied"],
  ["ELOOP", "its symbolic links form a cycle"],
  ["ENAMETOOLONG", "the path is too long"],
]);

/** Why something failed, in words and without a stack. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return ("code" in error && CAUSES.get(String(error.code))) || error.message;
}
