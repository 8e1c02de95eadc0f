import { dirname, resolve } from "node:path";
import { checkText } from "../../core/config/config-text.js";
import { withCustomDetectors } from "../../guard/monitor/detector-list.js";
import { type LoadConfigOptions, readText } from "../../guard/monitor/load-config.js";
import { checkDefinition, respellDefinition } from "./check-definition.js";
import type { ProcessDefinition } from "./definition.js";

/**
 * Reads a `.agent` file. A mistake throws a `ConfigError` that names the file, the line and the key.
 * Programs run in the manifest's folder, and `cwd` starts there.
 *
 * @example
 * ```ts
 * await runtime.addProcess(loadManifest("inbox.agent"));
 * ```
 */
export function loadManifest(
  path: string,
  { customDetectors, env = process.env }: LoadConfigOptions = {},
): ProcessDefinition {
  const detectors = withCustomDetectors(customDetectors);
  return checkText(readText(path), path, env, (input) => {
    const { name, cwd = "." } = checkDefinition(input, detectors);
    return { ...respellDefinition(input, detectors, []), name, cwd: resolve(dirname(path), cwd) };
  });
}
