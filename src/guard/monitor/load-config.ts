import { ConfigError } from "../../core/config/config-error.js";
import { parseConfigText } from "../../core/config/config-text.js";
import type { CheckedConfig } from "../../core/config/parse-config.js";
import type { Config } from "../../core/config/settings.js";
import type { Detector } from "../../core/detectors/detector.js";
import { causeOf } from "../../traces/readers/input/system-error.js";
import { readTextFile } from "../../traces/readers/input/text.js";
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
