import { Command, Option } from "commander";
import { defineBacktest } from "./backtest-command.js";
import { defineBackupCommands } from "./backup-commands.js";
import { choice, examples, PATHS, readsFiles } from "./command-parts.js";
import { defineDemo } from "./demo-command.js";
import { defineFleetCommands } from "./fleet-commands.js";
import { defineHookCommands } from "./hook-commands.js";
import { defineMcp } from "./mcp-command.js";
import { defineServe } from "./serve-command.js";
import { VERSION } from "./version.js";

const OUTPUT = "write to this file (default: standard output)";
const WRITING_EXIT_CODES = "\nExit codes: 0 written, 2 wrong usage or input that could not be read.";

/** The command line. Each command's code is loaded only when it runs, and gives its exit code to `finish`. */
export function createProgram(finish: (exitCode: number) => void): Command {
  const program = new Command("telltale")
    .description(
      "A health monitor for AI agents: finds loops, empty answers, ignored errors and false claims of success.",
    )
    .version(VERSION)
    .exitOverride()
    .addHelpText("after", examples("scan ./traces", "report run.jsonl -o report.html", "explain stuck"));

  readsTraces(program.command("scan"))
    .summary("find the runs that went wrong")
    .description(
      "Find the runs that went wrong. Without a path, scan the recent transcripts of Claude Code, Codex and Gemini CLI.",
    )
    .argument("[path...]", PATHS)
    .addOption(choice("--format <format>", "how to print the result", ["text", "json", "sarif"]))
    .addOption(
      choice("--fail-on <severity>", "the lowest severity that exits with 1", ["medium", "high", "low", "never"]),
    )
    .option("--all", "show low findings too")
    .option("--scores", "show every agent's scores and progress gauges")
    .addHelpText("after", "\nExit codes: 0 nothing found, 1 findings, 2 wrong usage or input that could not be read.")
    .addHelpText("after", examples("scan ./traces", "scan --since 24h", "scan run.jsonl --format json --fail-on high"))
    .action(async (paths, flags) => finish(await (await import("./scan.js")).scan(paths, flags)));

  readsTraces(program.command("report"))
    .summary("explain a run in a forensic report")
    .description("Explain runs step by step: findings with their evidence, the timeline, prompt changes and usage.")
    .argument("<path...>", PATHS)
    .option("--run <id>", "one run and its subagents, by its id or the start of it (default: all, or the worst 50)")
    .addOption(
      new Option("--format <format>", "default: html for a file named so, else markdown").choices(["markdown", "html"]),
    )
    .option("-o, --output <file>", OUTPUT)
    .addHelpText("after", WRITING_EXIT_CODES)
    .addHelpText("after", examples("report run.jsonl", "report ./traces --run 4f2a -o report.html"))
    .action(async (paths, flags) => finish(await (await import("./report.js")).report(paths, flags)));

  readsFiles(program.command("convert"))
    .summary("write any trace as Telltale events")
    .description("Write any trace as Telltale events, one JSON object a line, with secrets masked.")
    .argument("<path...>", PATHS)
    .option("-o, --output <file>", OUTPUT)
    .option("--max-payload <chars>", "cut the middle out of longer payloads (default: cut nothing)")
    .addHelpText("after", WRITING_EXIT_CODES)
    .addHelpText("after", examples("convert spans.pb", "convert ./traces -o events.jsonl"))
    .action(async (paths, flags) => finish(await (await import("./convert.js")).convert(paths, flags)));

  defineBacktest(readsTraces(program.command("backtest")), finish);

  program
    .command("explain")
    .summary("show a detector's rule and options")
    .description("Show a detector's rule, its options, and when it can be wrong. Without a name, list all detectors.")
    .argument("[detector]", "such as stuck")
    .option("--config <file>", "show the values of this config (default: ./telltale.yaml if it exists)")
    .option("--agent <name>", "show the values for this agent")
    .addHelpText("after", examples("explain", "explain repeated_failure"))
    .action(async (id, flags) => finish(await (await import("./explain.js")).explain(id, flags)));

  defineHookCommands(program, finish);
  defineServe(program, finish);
  defineDemo(program, finish);
  defineFleetCommands(program, finish);
  defineBackupCommands(program, finish);
  defineMcp(program, finish);

  program
    .command("notify")
    .summary("test where notifications go")
    .description("Work with the config's destinations for notifications.")
    .addHelpText("after", examples("notify test"))
    .command("test")
    .summary("send a test to each destination")
    .description("Send a test to each destination of the config, whatever its filters. It needs no server.")
    .option("--config <file>", "a YAML or JSON config (default: ./telltale.yaml if it exists)")
    .option("--destination <name>", "only this one")
    .option("--agent <name>", "only this agent's destinations")
    .addHelpText("after", "\nExit codes: 0 all took it, 1 some did not, 2 wrong usage.")
    .addHelpText("after", examples("notify test", "notify test --config telltale.yaml --destination on-call"))
    .action(async (flags) => finish(await (await import("./notify.js")).notifyTest(flags)));

  return program;
}

function readsTraces(command: Command): Command {
  return readsFiles(command)
    .option("--since <age>", "only runs this recent, such as 7d, or since a time")
    .option("--now <time>", 'judge stalled and missed_run at this time, or "now"');
}
