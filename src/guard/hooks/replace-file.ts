import { renameSync, rmSync, type WriteFileOptions, writeFileSync } from "node:fs";

/** Writes a temporary file and renames it, so that a reader sees the old content or the new, never a part. */
export function replaceFile(path: string, content: string | Buffer, options: WriteFileOptions): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, options);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}
