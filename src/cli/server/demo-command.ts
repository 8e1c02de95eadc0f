import type { Command } from "commander";
import { examples } from "../command-parts.js";

export function defineDemo(program: Command, finish: (exitCode: number) => void): void {
  program
    .command("demo")
    .summary("see the dashboard with scripted agents")
    .description(
      "See the dashboard with a few scripted agents, most of which go wrong. The store is in memory, and your config is not read.",
    )
    .option("--port <number>", "0 takes a free one (default: 4318, or a free one if that is taken)")
    .addHelpText("after", "\nExit codes: 0 stopped by SIGINT, SIGTERM or SIGHUP, 2 could not start.")
    .addHelpText("after", examples("demo", "demo --port 8080"))
    .action(async (flags) => finish(await (await import("./demo.js")).demo(flags)));
}
