import { dirname, resolve } from "node:path";
import { checkText, type Environment } from "../config/config-text.js";
import { BUILT_IN_DETECTORS } from "../detectors/built-in.js";
import type { Detector } from "../detectors/detector.js";
import { readText } from "../monitor/load-config.js";
import { checkDefinition, respellDefinition } from "./check-definition.js";
import type { ProcessDefinition } from "./definition.js";

/**
 * Reads a `.agent` file. A mistake throws a `ConfigError` that names the file, the line and the key.
 * `env` is where `${VAR}` is looked up. Programs run in the manifest's folder, and `cwd` starts there.
 *
 * @example
 * ```ts
 * await runtime.addProcess(loadManifest("inbox.agent"));
 * ```
 */
export function loadManifest(
  path: string,
  env: Environment = process.env,
  detectors: readonly Detector[] = BUILT_IN_DETECTORS,
): ProcessDefinition {
  return checkText(readText(path), path, env, (input) => {
    const { name, cwd = "." } = checkDefinition(input, detectors);
    return { ...respellDefinition(input, detectors, []), name, cwd: resolve(dirname(path), cwd) };
  });
}
