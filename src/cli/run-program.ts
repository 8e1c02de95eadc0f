import { CommanderError } from "commander";
import { ConfigError } from "../core/config/config-error.js";
import { messageOf, printable } from "../core/events/printable.js";
import { createProgram } from "./commands.js";
import { EXIT, UsageError } from "./usage-error.js";

function fail(error: unknown): void {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.clean : EXIT.trouble;
  // Commander has printed its own message.
  if (error instanceof CommanderError) return;
  const isExpected = error instanceof UsageError || error instanceof ConfigError;
  const lines = isExpected ? error.message.split("\n") : [`an internal fault stopped the command: ${messageOf(error)}`];
  for (const line of lines) process.stderr.write(`error: ${printable(line)}\n`);
  if (!isExpected && process.env.TELLTALE_DEBUG) console.error(error);
}

/** Runs the command that the process's arguments name. */
export async function runProgram(): Promise<void> {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // EPIPE is no error: a reader such as `head` has closed the pipe because it has seen enough.
    if (error.code !== "EPIPE") fail(new UsageError(`the output cannot be written: ${error.message}`));
    process.exit();
  });
  const program = createProgram((exitCode) => {
    process.exitCode = exitCode;
  });
  await program.parseAsync().catch(fail);
}
