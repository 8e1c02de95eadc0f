// Checks the command lines that help texts and docs show against the real parser, without running them.
// The examples among them also run, in docs/commands/.
import type { Command } from "commander";
import { createProgram } from "../src/cli/commands.js";

export function withSubcommands(command: Command): Command[] {
  return [command, ...command.commands.flatMap(withSubcommands)];
}

/** The arguments of each call of `telltale` in a piece of shell, up to a pipe, a redirection or a comment. */
export function commandLines(shell: string): string[][] {
  const calls = shell.matchAll(/(?:^|[ \t])(?:telltale|npm start --) ([^|<>#\n]+)/gm);
  return [...calls].map(([, line]) => [...line.matchAll(/"(.*?)"|\S+/g)].map(([word, quoted]) => quoted ?? word));
}

/** What the parser has against these arguments, or undefined. */
export function usageError(args: string[]): string | undefined {
  const program = createProgram(() => undefined);
  for (const command of withSubcommands(program)) {
    command.configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
    if (command.commands.length === 0) command.action(() => undefined);
  }
  try {
    program.parse(args, { from: "user" });
  } catch (error) {
    if (error.exitCode !== 0) return error.message;
  }
}
