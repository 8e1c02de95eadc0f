import { Command } from "commander";
import { examples } from "./command-parts.js";
import { defineFleetCommands } from "./fleet/fleet-commands.js";
import { defineHookCommands } from "./guard/hook-commands.js";
import { defineMcp } from "./guard/mcp-command.js";
import { defineIncidentCommands, defineSilenceCommands } from "./incidents/incident-commands.js";
import { defineBackupCommands } from "./server/backup-commands.js";
import { defineDemo } from "./server/demo-command.js";
import { defineNotify } from "./server/notify-command.js";
import { defineServe } from "./server/serve-command.js";
import { defineTraceCommands } from "./traces/trace-commands.js";
import { VERSION } from "./version.js";

const GROUPS = {
  "Look at past runs:": [defineTraceCommands],
  "Guard a running agent:": [defineHookCommands, defineMcp],
  "Run a server:": [defineDemo, defineServe, defineNotify, defineBackupCommands],
  "Ask a server:": [defineFleetCommands, defineIncidentCommands, defineSilenceCommands],
};

/** The command line. Each command's code is loaded only when it runs, and gives its exit code to `finish`. */
export function createProgram(finish: (exitCode: number) => void): Command {
  const program = new Command("telltale")
    .description(
      "A health monitor for AI agents: finds loops, empty answers, ignored errors and false claims of success.",
    )
    .version(VERSION)
    // After a command, --version is that command's filter.
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError("(--help shows the usage, with examples)")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText("after", examples("scan ./traces", "init claude-code", "demo", "scan --help"));

  for (const [heading, definitions] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const define of definitions) define(program, finish);
  }
  return program.commandsGroup("Help:").helpCommand("help [command]", "show a command's flags and examples");
}
