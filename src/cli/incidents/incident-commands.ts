import { type Command, Option } from "commander";
import { examples, serverCommand } from "../command-parts.js";
import { filtersBySlice } from "../slice-flags.js";

const ID = "its id, or the start of it";
const BY = "who does it (default: your user name)";

export function defineIncidentCommands(program: Command, finish: (exitCode: number) => void): void {
  const incidents = program
    .command("incidents")
    .summary("list incidents, and act on them")
    .description("An incident is an agent's alarms that have one cause. Without a command, list the unresolved ones.")
    .addHelpText("after", examples("incidents", "incidents show 0k3f"));
  const define = (name: string, summary: string, ...usage: string[]): Command =>
    serverCommand(incidents, name, summary, usage);
  const act = (name: string, summary: string, ...usage: string[]): Command =>
    define(name, summary, ...usage)
      .argument("<id>", ID)
      .option("--note <text>", "kept with the incident, and in the journal")
      .option("--by <name>", BY);

  filtersBySlice(define("list", "list incidents", "incidents list orders --state all"))
    .description("List incidents. Those that were seen last are at the end.")
    .argument("[agent]", "only this agent's (default: every agent's)")
    .addOption(
      new Option("--state <state>", "only these")
        .choices(["unresolved", "open", "acknowledged", "resolved", "all"])
        .default("unresolved"),
    )
    .action(async (agent, flags) => finish(await (await import("./incidents.js")).list(agent, flags)));

  define("show", "show an incident with its latest alarms", "incidents show 0k3f")
    .description("Show an incident with its latest alarms, and advice.")
    .argument("<id>", ID)
    .action(async (id, flags) => finish(await (await import("./incidents.js")).showOne(id, flags)));

  act("ack", "say that someone is on it", 'incidents ack 0k3f --note "looking into it"')
    .alias("acknowledge")
    .description("Acknowledge an incident. That stops its reminders, but it is still announced if it gets worse.")
    .action(async (id, flags) => finish(await (await import("./incidents.js")).acknowledge(id, flags)));

  act("resolve", "say that it is over", "incidents resolve 0k3f")
    .description("Resolve an incident. A further alarm opens it again, and is announced.")
    .action(async (id, flags) => finish(await (await import("./incidents.js")).resolve(id, flags)));

  act("false-alarm", "say that nothing was wrong", "incidents false-alarm 0k3f", "incidents false-alarm 0k3f --apply")
    .description(
      "Resolve an incident as a false alarm, label its runs for backtest, and show the narrowest config change that would have avoided it.",
    )
    .option("--apply", "also make that change to the agent's config on the server")
    .action(async (id, flags) => finish(await (await import("./false-alarm.js")).falseAlarm(id, flags)));

  define("labels", "export the false alarms for backtest", "incidents labels -o labels.jsonl --traces runs.jsonl")
    .description("Write a label for each run whose alarm was marked as false, for backtest --labels.")
    .argument("[agent]", "only this agent's (default: every agent's)")
    .option("-o, --output <file>", "write the labels to this file (default: standard output)")
    .option("--traces <file>", "also write those runs' stored events to this file")
    .action(async (agent, flags) => finish(await (await import("./labels.js")).exportLabels(agent, flags)));
}

export function defineSilenceCommands(program: Command, finish: (exitCode: number) => void): void {
  const add = 'silences add --agent orders --for 2h --reason "database upgrade"';
  const silences = program
    .command("silences")
    .summary("hold back messages for a time")
    .description(
      "A silence holds back messages, but not actions or the status. Without a command, list those in force.",
    )
    .addHelpText("after", examples("silences", add));

  serverCommand(silences, "list", "list the silences in force", ["silences list --format json"])
    .description("List the silences in force.")
    .action(async (flags) => finish(await (await import("./silences.js")).list(flags)));

  serverCommand(silences, "add", "silence an agent, a detector or a tool", [add])
    .description("Hold back the messages that fit all that is named. A name may be a pattern with * and ?.")
    .option("--agent <name>", "only this agent's")
    .option("--detector <id>", "only this detector's")
    .option("--tool <name>", "only those that blame this tool")
    .requiredOption("--for <duration>", "how long, such as 30m or 2h, up to 30d")
    .requiredOption("--reason <text>", "shown with each message that it holds back")
    .option("--by <name>", BY)
    .action(async (flags) => finish(await (await import("./silences.js")).add(flags)));

  serverCommand(silences, "end", "end a silence now", ["silences end 7c1e"])
    .description("End a silence now. An incident that it kept quiet, and that still lasts, is then announced.")
    .argument("<id>", ID)
    .option("--by <name>", BY)
    .action(async (id, flags) => finish(await (await import("./silences.js")).end(id, flags)));
}
