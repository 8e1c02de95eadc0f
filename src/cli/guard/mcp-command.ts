import type { Command } from "commander";
import { CONFIG, examples } from "../command-parts.js";

export function defineMcp(program: Command, finish: (exitCode: number) => void): void {
  program
    .command("mcp")
    .summary("watch and guard an MCP server's tools")
    .description("Run an MCP server behind a transparent stdio proxy that watches and guards its tools.")
    .usage("[options] -- <command...>")
    .argument("<command...>", "the server's command and its arguments")
    .option("--config <file>", CONFIG)
    .option("--agent <name>", "the agent's name (default: mcp/ and the server's own name)")
    .option("--idle <duration>", "the gap between calls that ends a run", "60s")
    .addHelpText("after", examples("mcp -- mcp-server-filesystem ./project", "mcp --idle 5m -- python server.py"))
    .action(async (command, flags) => finish(await (await import("./mcp.js")).mcp(command, flags)));
}
