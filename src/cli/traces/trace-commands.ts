import { type Command, Option } from "commander";
import { choice, examples, PATHS, readsFiles } from "../command-parts.js";
import { filtersBySlice, oneValue } from "../slice-flags.js";

const OUTPUT = "write to this file (default: standard output)";
const WRITING_EXIT_CODES = "\nExit codes: 0 written, 2 wrong usage or input that could not be read.";

/** The commands that need no server and no running agent. */
export function defineTraceCommands(program: Command, finish: (exitCode: number) => void): void {
  filtersBySlice(readsTraces(program.command("scan")))
    .summary("find the runs that went wrong")
    .description(
      "Find the runs that went wrong. Without a path, scan the last 7 days of the coding agents on this machine.",
    )
    .argument("[path...]", PATHS)
    .addOption(choice("--format <format>", "how to print the result", ["text", "json", "sarif"]))
    .addOption(
      choice("--fail-on <severity>", "the lowest severity that exits with 1", ["medium", "high", "low", "never"]),
    )
    .option("--all", "show low findings too")
    .option("--findings", "list every finding, instead of one entry for each incident")
    .option("--scores", "show every agent's scores and progress gauges")
    .option("--skipped", "list the files that were skipped as no traces")
    .option("--threads <count>", "how many threads share a large input (default: one for each core)")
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

  readsTraces(program.command("backtest"))
    .summary("try a config on past runs, or have one suggested")
    .description(
      "Try a config on past runs: what each detector flags, what the guard would have stopped, and what that would have saved.",
    )
    .argument("<path...>", PATHS)
    .option(
      "--labels <file>",
      "a CSV or JSON file with each trace's file or run, and its outcome (default: the runs' own status)",
    )
    .option("--against <file>", "a second config, to see what differs")
    .addOption(new Option("--suggest", "print a config that is fitted to the successful traces").conflicts("against"))
    .option("--max-false-alarms <rate>", "with --suggest: the share of them that may have an alarm (default: 1%)")
    .addOption(choice("--format <format>", "how to print the result", ["text", "json"]))
    .addHelpText(
      "after",
      "\nExit codes: 0 done, 1 --suggest could not meet the rate, 2 wrong usage, or traces or labels that could not be used.",
    )
    .addHelpText(
      "after",
      examples(
        "backtest ./traces --labels labels.csv",
        "backtest ./traces --config telltale.yaml --against stricter.yaml",
        "backtest ./good-traces --suggest --max-false-alarms 2% > suggested.yaml",
      ),
    )
    .action(async (paths, flags) => finish(await (await import("./backtest.js")).backtestCommand(paths, flags)));

  filtersBySlice(readsFiles(program.command("compare")))
    .summary("say whether a change made an agent worse")
    .description(
      "Compare the runs before a change with those after it: failures, alarms, calls, tokens, cost and time.",
    )
    .argument("<before>", "a file, a folder, or - for standard input")
    .argument("<after>", "likewise; it may be the same, if it holds both versions")
    .addOption(versionOfSide("before"))
    .addOption(versionOfSide("after"))
    .option(
      "--labels <file>",
      "a CSV or JSON file with each trace's file or run, and its outcome; give it twice for one file a side",
      (file, earlier: string[] | undefined) => [...(earlier ?? []), file],
    )
    .addOption(choice("--format <format>", "how to print the result", ["text", "json", "markdown"]))
    .addHelpText(
      "after",
      "\nExit codes: 0 not shown to be worse, 1 worse beyond chance, 2 wrong usage, or traces or labels that could not be used.",
    )
    .addHelpText("after", examples("compare before/ after/", "compare before/ after/ --format markdown > comment.md"))
    .action(async (before, after, flags) =>
      finish(await (await import("./compare.js")).compareCommand(before, after, flags)),
    );

  program
    .command("explain")
    .summary("show a detector's rule and options")
    .description("Show a detector's rule, its options, and when it can be wrong. Without a name, list all detectors.")
    .argument("[detector]", "such as stuck")
    .option("--config <file>", "show the values of this config (default: ./telltale.yaml if it exists)")
    .option("--agent <name>", "show the values for this agent")
    .addHelpText("after", examples("explain", "explain repeated_failure"))
    .action(async (id, flags) => finish(await (await import("./explain.js")).explain(id, flags)));
}

function versionOfSide(side: "before" | "after"): Option {
  const option = new Option(`--${side}-version <version>`, `only the runs of this version in <${side}>`);
  return option.argParser(oneValue).conflicts("version");
}

function readsTraces(command: Command): Command {
  return readsFiles(command)
    .option("--since <age>", "only runs this recent, such as 7d, or since a time")
    .option("--now <time>", 'judge stalled and missed_run at this time, or "now"');
}
