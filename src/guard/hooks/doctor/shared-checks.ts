import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { configWarnings } from "../../../core/config/parse-config.js";
import { messageOf } from "../../../core/events/printable.js";
import { causeOf } from "../../../traces/readers/input/system-error.js";
import { postEvents } from "../../client/post-events.js";
import { readConfigFile } from "../../monitor/load-config.js";
import { logPath, readLog } from "../hook-log.js";
import { LightConnection } from "../light-connection.js";
import { findProject } from "../project.js";
import { ago, type Check, type Surroundings } from "./check.js";

const PROBE_TIMEOUT_MS = 3000;
const RECENT_MS = 86_400_000;
const MAX_LOG_LINES = 5;

export function checkConfig({ cwd, env }: Surroundings): Check[] {
  const topic = "config";
  const { config } = findProject(cwd);
  if (config === undefined) return [{ topic, status: "ok", message: "No telltale.yaml, so the defaults apply." }];
  try {
    const warnings = configWarnings(readConfigFile(config, { env }));
    return [
      { topic, status: "ok", message: `${config} loads.` },
      ...warnings.map((message): Check => ({ topic, status: "warning", message })),
    ];
  } catch (error) {
    const fix = "Mend the config. Until then the hooks watch by the last good one, or else only observe.";
    return messageOf(error)
      .split("\n")
      .map((message) => ({ topic, status: "problem", message, fix }));
  }
}

/** Creates nothing: a folder that is not there yet is judged by the nearest one above it. */
export function checkDataFolder({ dataFolders: [home] }: Surroundings): Check[] {
  const folder = join(home, "hooks");
  let existing = folder;
  while (!existsSync(existing) && existing !== dirname(existing)) existing = dirname(existing);
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is a file`);
    accessSync(existing, constants.R_OK | constants.W_OK);
    return [];
  } catch (error) {
    const message = `The hook cannot keep its state in ${folder}: ${causeOf(error)}.`;
    return [{ topic: "folder", status: "problem", message, fix: "Set TELLTALE_HOME to a folder that you can write." }];
  }
}

/** Sends an empty list of events as the hook would, which tries the token and stores nothing. */
export async function probeServer({ env }: Surroundings): Promise<Check> {
  const topic = "server";
  const url = env.TELLTALE_URL?.trim();
  if (!url) return { topic, status: "info", message: "This shell has no TELLTALE_URL, so no server was tried." };
  try {
    const connection = new LightConnection({ url, token: env.TELLTALE_TOKEN, timeoutMs: PROBE_TIMEOUT_MS });
    await postEvents(connection, [], {});
    return { topic, status: "ok", message: `${connection.url} takes events from this shell.` };
  } catch (error) {
    return {
      topic,
      status: "problem",
      message: messageOf(error),
      fix: "Check the server, TELLTALE_URL and TELLTALE_TOKEN.",
    };
  }
}

/** The log is shared by all projects and tells of the past, so nothing in it is a problem by itself. */
export function checkLog({ dataFolders, now }: Surroundings): Check[] {
  return dataFolders.flatMap((home) => {
    const entries = readLog(home).filter(({ at }) => now - at < RECENT_MS);
    return (["fault", "stop"] as const).flatMap((topic) => {
      const lines = entries.filter(({ kind }) => kind === topic).map(({ at, text }) => `${ago(at, now)}: ${text}`);
      const more = lines.length - MAX_LOG_LINES;
      const shown = [
        ...lines.slice(-MAX_LOG_LINES).reverse(),
        ...(more > 0 ? [`${more} more in ${logPath(home)}`] : []),
      ];
      return shown.map((message): Check => ({ topic, status: "info", message }));
    });
  });
}
