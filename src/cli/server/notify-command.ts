import type { Command } from "commander";
import { CONFIG, examples } from "../command-parts.js";

export function defineNotify(program: Command, finish: (exitCode: number) => void): void {
  program
    .command("notify")
    .summary("test where notifications go")
    .description("Work with the config's destinations for notifications.")
    .addHelpText("after", examples("notify test"))
    .command("test")
    .summary("send a test to each destination")
    .description("Send a test to each destination of the config, whatever its filters. It needs no server.")
    .option("--config <file>", CONFIG)
    .option("--destination <name>", "only this one")
    .option("--agent <name>", "only this agent's destinations")
    .addHelpText("after", "\nExit codes: 0 all took it, 1 some did not, 2 wrong usage.")
    .addHelpText("after", examples("notify test", "notify test --config telltale.yaml --destination on-call"))
    .action(async (flags) => finish(await (await import("./notify.js")).notifyTest(flags)));
}
