import { type Command, Option } from "commander";
import { SINGLE_FIELDS } from "../../core/events/slice-filter.js";
import { PATHS, readsFiles, serverCommand } from "../command-parts.js";
import { filtersBySlice } from "../slice-flags.js";

/** The commands that talk to a running server. */
export function defineFleetCommands(program: Command, finish: (exitCode: number) => void): void {
  const define = (name: string, summary: string, ...usage: string[]): Command =>
    serverCommand(program, name, summary, usage);

  define("status", "show a server's agents, worst first", "status", "status orders", "status --format json")
    .description("Show a server's agents, worst first, or one of them with its signals and gauges.")
    .argument("[agent]", "show this one in detail")
    .action(async (agent, flags) => finish(await (await import("./status.js")).status(agent, flags)));

  filtersBySlice(define("runs", "list stored runs", "runs orders", "runs orders --version 1.4 --tag plan=pro"))
    .description("List the latest runs that a server has stored. The newest are at the end.")
    .argument("[agent]", "only this agent's (default: every agent's)")
    .option("--session <id>", "only the turns of this session")
    .option("--since <age>", "only runs this recent, such as 7d, or since a time")
    .option("--limit <count>", "how many, up to 1000", "50")
    .action(async (agent, flags) => finish(await (await import("./runs.js")).runs(agent, flags)));

  filtersBySlice(define("anomalies", "list anomalies, with advice", "anomalies", "anomalies orders --clear"))
    .description("List the anomalies since the list was last cleared, grouped by incident, with advice.")
    .argument("[agent]", "only this agent's (default: every agent's)")
    .addOption(
      new Option("--clear", "empty the list after showing it; that resumes no agent").conflicts([
        ...SINGLE_FIELDS,
        "tag",
      ]),
    )
    .action(async (agent, flags) => finish(await (await import("./anomalies.js")).anomalies(agent, flags)));

  define("pause", "have an agent's guard say stop", 'pause orders --reason "bad deploy"')
    .description(
      "Pause an agent. It learns of that from the answer to its next batch, and its guard then says stop. An agent without a guard, such as one that only sends spans, goes on.",
    )
    .argument("<agent>", "its name")
    .option("--reason <text>", "shown to the agent and in the status")
    .action(async (agent, flags) => finish(await (await import("./pause.js")).pause(agent, flags)));

  define("resume", "let a paused agent go on", "resume orders")
    .description("Let a paused agent go on.")
    .argument("<agent>", "its name")
    .action(async (agent, flags) => finish(await (await import("./pause.js")).resume(agent, flags)));

  define("export", "save a stored run as events", "export orders r1 -o run.jsonl")
    .description(
      "Save a stored run and its subagents as events that scan reads: one a line, or with --format json as an array.",
    )
    .argument("<agent>", "its name")
    .argument("<run>", "the run's id")
    .option("-o, --output <file>", "write to this file (default: standard output)")
    .action(async (agent, run, flags) => finish(await (await import("./export.js")).exportRun(agent, run, flags)));

  readsFiles(define("import", "load past traces into a server", "import ./traces", "import chats/ --agent support"))
    .description(
      "Load any trace that scan reads into a server, with secrets masked. It pages nobody and pauses nothing, and importing a file again adds only what is new.",
    )
    .argument("<path...>", PATHS)
    .action(async (paths, flags) => finish(await (await import("./import.js")).importTraces(paths, flags)));
}
