// The lines of shell that stand by themselves, in every --help and on the pages.
import { parse } from "yaml";
import { createProgram } from "../../../src/cli/commands.js";
import { withSubcommands } from "../../command-lines.js";
import { NOT_RUN, RUN_BY } from "../example-lists.js";
import { BLOCKS, block } from "../pages.js";

const helpExamples = withSubcommands(createProgram(() => undefined)).map((command) => {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help.split("\nExamples:\n")[1] ?? "";
});

const listed = [...Object.values(RUN_BY), ...Object.values(NOT_RUN)].flat();
const shellBlocks = BLOCKS.filter(({ id, language }) => language === "sh" && !listed.includes(id));
const workflowSteps = parse(block("reports yaml 1")).jobs.telltale.steps.flatMap(({ run }) => run ?? []);
const { command, args } = JSON.parse(block("mcp json 1")).mcpServers.files;

/** Each once, and without its comment. */
export const SHOWN_LINES = [
  ...new Set(
    [...helpExamples, ...shellBlocks.map(({ code }) => code), ...workflowSteps, [command, ...args].join(" ")]
      .flatMap((text) => text.split("\n"))
      .map((line) => line.replace(/(^| )#.*/, "").trim())
      // The real script may install and build, under the feet of the other tests.
      .map((line) => line.replace(/^npm start$/, "telltale serve").replace(/^npm start --/, "telltale"))
      .filter(Boolean),
  ),
];
