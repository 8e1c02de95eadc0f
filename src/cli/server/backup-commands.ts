import type { Command } from "commander";
import { examples } from "../command-parts.js";

export function defineBackupCommands(program: Command, finish: (exitCode: number) => void): void {
  usesStore(program.command("backup"))
    .summary("save all of a server's store to a file")
    .description("Save all of a store, as it is at one moment, to a file. Its servers may go on running.")
    .argument("<file>", "the backup to write, or - for standard output")
    .addHelpText("after", "\nExit codes: 0 saved, 2 nothing was saved.")
    .addHelpText(
      "after",
      examples("backup fleet.backup", "backup fleet.backup --database postgres://telltale@db/fleet"),
    )
    .action(async (file, flags) => finish(await (await import("./backup.js")).backup(file, flags)));

  usesStore(program.command("restore"))
    .summary("fill a store from a backup")
    .description(
      "Fill a SQLite or PostgreSQL store from a backup of either kind: all of it, or none. Stop its servers first.",
    )
    .argument("<file>", "a file that backup wrote, or - for standard input")
    .option("--replace", "delete what the store holds (default: refuse a store that is not empty)")
    .addHelpText("after", "\nExit codes: 0 restored, 2 the store is as it was.")
    .addHelpText(
      "after",
      examples("restore fleet.backup --replace", "restore fleet.backup --database postgres://telltale@db/fleet"),
    )
    .action(async (file, flags) => finish(await (await import("./restore.js")).restore(file, flags)));
}

function usesStore(command: Command): Command {
  return command
    .option("--database <file|url>", "a SQLite file or a postgres:// URL (default: the one that serve would use)")
    .option("--config <file>", "a config that sets server.database (default: ./telltale.yaml if it exists)");
}
