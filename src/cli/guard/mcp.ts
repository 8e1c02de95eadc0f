import { basename } from "node:path";
import { settingsFor } from "../../core/config/parse-config.js";
import { parseDuration } from "../../core/events/duration.js";
import { cut } from "../../core/events/excerpt.js";
import { messageOf } from "../../core/events/printable.js";
import { runProxy } from "../../guard/mcp/proxy.js";
import { monitorFor } from "../../guard/monitor/monitor-for.js";
import { causeOf } from "../../traces/readers/input/system-error.js";
import { findConfig } from "../find-config.js";
import { tell } from "../output.js";
import { UsageError } from "../usage-error.js";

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
