import { type Command, Option } from "commander";

export const CONFIG = "a YAML or JSON config (default: ./telltale.yaml if it exists)";
export const PATHS = "files, folders, or - for standard input";

export function readsFiles(command: Command): Command {
  return command
    .option("--config <file>", CONFIG)
    .option("--from <format>", "read every file as this format (default: recognised from the content)")
    .option("--agent <name>", "the agent of traces that name none (default: each file is its own)");
}

/** The first choice is the default. */
export function choice(flags: string, description: string, choices: string[]): Option {
  return new Option(flags, description).choices(choices).default(choices[0]);
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  telltale ${line}`).join("\n")}`;
}
