import { accessSync, constants, existsSync, fstatSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { findFiles } from "../../traces/readers/input/find-files.js";
import { causeOf } from "../../traces/readers/input/system-error.js";
import { UsageError } from "../usage-error.js";

/**
 * Refuses, before any work is done, an output that cannot be written or that is one of the inputs under any name.
 * An output that is a number is a file descriptor.
 */
export function checkOutput(output: string | number, inputs: readonly string[]): void {
  if (typeof output === "string") checkWritable(output);
  const target = identityOf(output);
  if (target === undefined) return;
  const input = findFiles([...inputs]).files.find(({ path }) => identityOf(path === "-" ? 0 : path) === target);
  if (input === undefined) return;
  const name = typeof output === "string" ? output : "the output";
  const source = input.path === "-" ? "standard input" : `the input ${input.path}`;
  throw new UsageError(`${name} would overwrite ${source}; write to a file that is not among the inputs`);
}

export function cannotWrite(path: string, error: unknown): UsageError {
  return new UsageError(`${path} cannot be written: ${causeOf(error)}`);
}

function checkWritable(path: string): void {
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

/** The device and inode of a regular file, which are the same through any link. */
function identityOf(file: string | number): string | undefined {
  try {
    const stats = typeof file === "number" ? fstatSync(file, { bigint: true }) : statSync(file, { bigint: true });
    return stats.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    return undefined;
  }
}
