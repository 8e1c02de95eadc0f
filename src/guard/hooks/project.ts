import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Environment } from "../../core/config/config-text.js";
import { CONFIG_FILE_NAMES } from "../../core/config/file-names.js";
import { DEFAULT_SETTINGS, type Settings } from "../../core/config/settings.js";
import { readState, statePath, writeState } from "./state-files.js";

/** The nearest folder upward that has a config or is a repository's top, else the folder itself. */
export function findProject(start: string): { folder: string; config?: string } {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    const config = CONFIG_FILE_NAMES.map((name) => join(folder, name)).find((path) => existsSync(path));
    if (config !== undefined || existsSync(join(folder, ".git"))) return { folder, config };
    if (dirname(folder) === folder) return { folder: start };
  }
}

/** Checking a config takes longer than all else that the hook does, so the result is kept until the config changes. */
export async function projectSettings(
  config: string | undefined,
  { agent, env, folder, version }: { agent: string; env: Environment; folder: string; version: string },
): Promise<Settings> {
  if (config === undefined) return DEFAULT_SETTINGS;
  // The cache's key needs only the bytes and the variables' names. Without its zero bytes, UTF-16 shows those names too.
  const text = readFileSync(config, "latin1");
  const variables = [...text.replaceAll("\0", "").matchAll(/\$\{(\w+)/g)].map(([, name = ""]) => env[name] ?? null);
  const path = statePath(folder, "config", [version, agent, text, variables, JSON.stringify(DEFAULT_SETTINGS)]);
  try {
    const kept = readState<Settings>(path);
    if (kept) return kept;
  } catch {
    // A damaged cache is replaced below.
  }
  const settings = (await import("./read-settings.js")).readSettings(config, agent, env);
  writeState(path, settings);
  return settings;
}
