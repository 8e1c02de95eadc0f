import { existsSync } from "node:fs";
import { CONFIG_FILE_NAMES } from "../core/config/file-names.js";
import { type CheckedConfig, configWarnings } from "../core/config/parse-config.js";
import { tell } from "./output.js";

/** The config that was named, else the one in the current folder, else none. */
export async function findConfig(given: string | undefined): Promise<{ config: CheckedConfig; configPath?: string }> {
  const configPath = given ?? CONFIG_FILE_NAMES.find((name) => existsSync(name));
  if (configPath === undefined) return { config: {} };
  // The YAML parser is slow to load, and most scans need none.
  const { readConfigFile } = await import("../guard/monitor/load-config.js");
  const config = readConfigFile(configPath);
  if (given === undefined) tell(`Using ${configPath}.`);
  for (const warning of configWarnings(config)) tell(`${configPath}: warning: ${warning}`);
  return { config, configPath };
}
