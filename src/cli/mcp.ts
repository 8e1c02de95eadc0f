import { basename } from "node:path";
import { runProxy } from "../adapters/mcp/proxy.js";
import { monitorFor } from "../adapters/monitor-for.js";
import { settingsFor } from "../config/parse-config.js";
import { parseDuration } from "../events/duration.js";
import { cut } from "../events/excerpt.js";
import { messageOf } from "../events/printable.js";
import { causeOf } from "../readers/input/system-error.js";
import { findConfig } from "./find-config.js";
import { tell } from "./output.js";
import { UsageError } from "./usage-error.js";

interface McpFlags {
  config?: string;
  agent?: string;
  idle: string;
}

export async function mcp([program = "", ...args]: string[], flags: McpFlags): Promise<number> {
  const idleSeconds = parseDuration(flags.idle);
  if (!idleSeconds) throw new UsageError(`--idle ${flags.idle} is no duration; write 90s or 5m`);
  const { config } = await findConfig(flags.config);
  const { limits } = settingsFor(config);
  try {
    return await runProxy({
      program,
      args,
      idleSeconds,
      maxLineBytes: limits.maxLineBytes,
      createMonitor(serverName) {
        const agent = flags.agent ?? cut(`mcp/${serverName || basename(program)}`, limits.maxNameLength);
        // Standard output belongs to the protocol.
        return monitorFor({ ...config, agent, logger: { warn: tell, error: tell } });
      },
      onFault: (error) => tell(`telltale: a message was let through unjudged: ${messageOf(error)}`),
    });
  } catch (error) {
    throw new UsageError(`${program} cannot be started: ${causeOf(error)}`);
  }
}
