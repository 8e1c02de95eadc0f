import { ConfigError } from "../config/config-error.js";
import { parseConfigText } from "../config/config-text.js";
import type { CheckedConfig } from "../config/parse-config.js";
import type { Config } from "../config/settings.js";
import type { Detector } from "../detectors/detector.js";
import { causeOf } from "../readers/input/system-error.js";
import { readTextFile } from "../readers/input/text-file.js";
import { withCustomDetectors } from "./detector-list.js";

export interface LoadConfigOptions {
  /** Needed if the file has settings for them. */
  customDetectors?: readonly Detector[];
  /** Where `${VAR}` is looked up. Default `process.env`. */
  env?: Record<string, string | undefined>;
}

/**
 * Reads a YAML or JSON config. A mistake throws a `ConfigError` that names the file, the line and the key.
 *
 * @example
 * ```ts
 * const monitor = new HealthMonitor({ ...loadConfig("telltale.yaml"), agent: "orders" });
 * ```
 */
export function loadConfig(path: string, options?: LoadConfigOptions): Config {
  return readConfigFile(path, options);
}

export function readConfigFile(
  path: string,
  { customDetectors, env = process.env }: LoadConfigOptions = {},
): CheckedConfig {
  return parseConfigText(readText(path), path, withCustomDetectors(customDetectors), env);
}

export function readText(path: string): string {
  try {
    return readTextFile(path);
  } catch (error) {
    throw new ConfigError([{ path: [], message: `cannot be read: ${causeOf(error)}`, source: path }]);
  }
}
