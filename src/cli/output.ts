import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { printable } from "../core/events/printable.js";
import { causeOf } from "../traces/readers/input/system-error.js";
import { createTerminal, type Terminal } from "../traces/reports/terminal.js";
import { UsageError } from "./usage-error.js";

/** Colour only on a terminal, unless NO_COLOR or FORCE_COLOR says otherwise. */
export function terminalOf(stream: NodeJS.WriteStream): Terminal {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isForced = FORCE_COLOR !== undefined && !["", "0", "false"].includes(FORCE_COLOR);
  const hasColor = !NO_COLOR && (isForced || (stream.isTTY === true && TERM !== "dumb" && FORCE_COLOR === undefined));
  return createTerminal(hasColor, stream.isTTY ? stream.columns : undefined);
}

/** A line for the person, kept out of the result on standard output. */
export function tell(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

/** Writes the result to a file, or without one to standard output. */
export function deliver(text: string, path?: string): void {
  if (path === undefined || path === "-") {
    process.stdout.write(text);
    return;
  }
  try {
    writeFileSync(path, text);
  } catch (error) {
    throw new UsageError(`${path} cannot be written: ${causeOf(error)}`);
  }
}

/** Writes to standard output no faster than its reader takes it, so that the pieces do not pile up in memory. */
export async function deliverInPieces(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) if (!process.stdout.write(piece)) await once(process.stdout, "drain");
}
