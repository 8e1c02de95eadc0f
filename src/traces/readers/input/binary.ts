// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control bytes are what tells binary from text

const UNPACK = "unpack it first (only gzip is read as it is)";
const SIGNATURES: [RegExp, string][] = [
  [/^PK\x03\x04/, `a zip archive; ${UNPACK}`],
  [/^.{257}ustar[\0 ]/s, `a tar archive; ${UNPACK}`],
  [/^(?:.{4})?\x28\xb5\x2f\xfd/s, `compressed with zstd; ${UNPACK}`],
  [/^\xfd7zXZ/, `compressed with xz; ${UNPACK}`],
  [/^BZh\d1AY/, `compressed with bzip2; ${UNPACK}`],
  [/^\x1f\x8b/, "gzip within gzip; unpack it once first"],
  [/^SQLite format 3/, "an SQLite database of no known client, or not a plain file; export its records as JSON"],
  [/^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a)/, "an image"],
  [/^PAR1/, "a Parquet file; save its rows as JSONL or CSV"],
  [/^%PDF-/, "a PDF document"],
  [/^version https:\/\/git-lfs/, "a Git LFS pointer; fetch its content with `git lfs pull`"],
];

/** What the file is and what to do about it, if its first bytes show a kind that is never read. */
export function unreadableKind(head: Buffer): string | undefined {
  const opening = head.toString("latin1", 0, 300);
  return SIGNATURES.find(([signature]) => signature.test(opening))?.[1];
}

/** Control characters mark a file as binary. Zeros do not, since a crash or a log rotation leaves them in text. */
export function looksBinary(opening: string): boolean {
  return !/^[\s[]*\{\s*"[\w$]/.test(opening) && /[\x01-\x08\x0e-\x19]/.test(opening);
}

/** Whether records follow an opening of binary junk. */
export function hasJsonLine(opening: string): boolean {
  return /\n\{ ?"[\w$]{1,40}": ?["\d{[]/.test(opening);
}
