import { Argument, type Command, Option } from "commander";
import { choice, examples } from "../command-parts.js";

const CLIENTS = ["claude-code", "codex", "gemini-cli", "copilot", "opencode"];

const HOOK_HELP = `
Environment:
  TELLTALE_HOME    the folder for data; hooks/hook.log in it says what the hook did, and what went wrong
  TELLTALE_URL     a server to forward events to
  TELLTALE_TOKEN   its token, if it has any

It always exits with 0: after a fault of its own, the agent goes on.`;

const DOCTOR_HELP = `
Environment:
  TELLTALE_URL     a server to try; without it, none is tried
  TELLTALE_TOKEN   its token, if it has any

Exit codes: 0 no problem, 1 something is broken or the named client has no hooks, 2 wrong usage.`;

export function defineHookCommands(program: Command, finish: (exitCode: number) => void): void {
  program
    .command("init")
    .summary("attach the guard to a coding agent")
    .description("Add Telltale's hooks to a coding agent's settings in the current folder, and show the change.")
    .addArgument(new Argument("<client>", "the coding agent").choices(CLIENTS))
    .option("--dry-run", "show the change, and write nothing")
    .option("--undo", "take the hooks out again")
    .option("--local", "for claude-code: use .claude/settings.local.json")
    .addOption(new Option("--user", "use your own settings, for every project").conflicts("local"))
    .addHelpText("after", "\nExit codes: 0 done, 2 wrong usage or settings that could not be read or written.")
    .addHelpText("after", examples("init claude-code", "init codex --dry-run", "init gemini-cli --undo"))
    .action(async (client, flags) => finish(await (await import("./init.js")).init(client, flags)));

  program
    .command("doctor")
    .summary("check a coding agent's hooks")
    .description(
      "Say whether this project's hooks are installed, have fired and reach the server, and how to mend them.",
    )
    .addArgument(new Argument("[client]", "only this coding agent").choices(CLIENTS))
    .addOption(choice("--format <format>", "how to show the result", ["text", "json"]))
    .addHelpText("after", DOCTOR_HELP)
    .addHelpText("after", examples("doctor", "doctor codex --format json"))
    .action(async (client, flags) => finish(await (await import("./doctor.js")).doctor(client, flags)));

  // This definition mainly gives the help: the entry point answers a hook without loading the commands.
  program
    .command("hook")
    .summary("answer a coding agent's hook")
    .description("Answer one hook of a coding agent, as JSON in and out. `telltale init` has the agent call it.")
    .argument("<client>", CLIENTS.join(", "))
    .addHelpText("after", HOOK_HELP)
    .addHelpText("after", examples("hook claude-code < payload.json"))
    .action(async (client) => finish(await (await import("./hook.js")).hook([client])));
}
