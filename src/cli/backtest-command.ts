import { type Command, Option } from "commander";

const HELP = `
Exit codes: 0 done, 1 --suggest could not meet the rate, 2 wrong usage, or traces or labels that could not be used.

Examples:
  telltale backtest ./traces --labels labels.csv
  telltale backtest ./traces --config telltale.yaml --against stricter.yaml
  telltale backtest ./good-traces --suggest --max-false-alarms 2% > suggested.yaml`;

/** Adds what is backtest's own to a command that has the flags for reading traces. */
export function defineBacktest(command: Command, finish: (exitCode: number) => void): void {
  command
    .summary("try a config on past runs, or have one suggested")
    .description(
      "Try a config on past runs: what each detector flags, what the guard would have stopped, and what that would have saved.",
    )
    .argument("<path...>", "files, folders, or - for standard input")
    .option("--labels <file>", "a CSV or JSON file with each trace's file and outcome (default: the runs' own status)")
    .option("--against <file>", "a second config, to see what differs")
    .addOption(new Option("--suggest", "print a config that is fitted to the successful traces").conflicts("against"))
    .option("--max-false-alarms <rate>", "with --suggest: the share of them that may have an alarm (default: 1%)")
    .addOption(new Option("--format <format>", "how to print the result").choices(["text", "json"]).default("text"))
    .addHelpText("after", HELP)
    .action(async (paths, flags) => finish(await (await import("./backtest.js")).backtestCommand(paths, flags)));
}
