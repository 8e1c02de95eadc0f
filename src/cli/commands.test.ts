import type { Command } from "commander";
import { expect, test } from "vitest";
import { commandLines, usageError, withSubcommands } from "../../test/command-lines.js";
import { createProgram } from "./commands.js";

const pathOf = (command: Command): string[] => (command.parent ? [...pathOf(command.parent), command.name()] : []);
const COMMANDS = withSubcommands(createProgram(() => undefined)).map((command) => ({
  name: ["telltale", ...pathOf(command)].join(" "),
  command,
}));

test.each(COMMANDS)("the help of $name has examples of it, which the parser takes", ({ command }) => {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const examples = commandLines(help.split("\nExamples:\n")[1] ?? "");
  const path = pathOf(command);
  expect(examples).not.toEqual([]);
  for (const args of examples) {
    expect(args.slice(0, path.length)).toEqual(path);
    expect(usageError(args)).toBeUndefined();
  }
});

test.each([
  ["scna", "unknown command"],
  ["notify test --to team", "unknown option"],
  ["scan --format xml", "Allowed choices"],
  ["report", "missing required argument"],
  ["resume one two", "too many arguments"],
])("the parser refuses %s", (line, reason) => {
  expect(usageError(line.split(" "))).toContain(reason);
});
