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

const SERVER_HELP = `
Environment:
  TELLTALE_URL     like --url
  TELLTALE_TOKEN   the token, if the server has any

Exit codes: 0 done, 2 wrong usage, or a server or input that could not be used.`;

/** Adds a command that talks to a running server. `usage` are its examples. */
export function serverCommand(parent: Command, name: string, summary: string, usage: string[]): Command {
  return parent
    .command(name, { isDefault: name === "list" })
    .summary(summary)
    .option("--url <url>", "the server (default: http://127.0.0.1:4318)")
    .addOption(choice("--format <format>", "how to print the result", ["text", "json"]))
    .addHelpText("after", `${SERVER_HELP}\n${examples(...usage)}`);
}
