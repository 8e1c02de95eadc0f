import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Environment } from "../../core/config/config-text.js";
import { CONFIG_FILE_NAMES } from "../../core/config/file-names.js";
import { DEFAULT_SETTINGS, type Settings } from "../../core/config/settings.js";
import { hashJson } from "../../core/events/hash.js";
import { messageOf } from "../../core/events/printable.js";
import { readState, statePath, writeState } from "./state-files.js";

/** The nearest folder upward that has a config or is a repository's top, else the folder itself. */
export function findProject(start: string): { folder: string; config?: string } {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    const config = CONFIG_FILE_NAMES.map((name) => join(folder, name)).find((path) => existsSync(path));
    if (config !== undefined || existsSync(join(folder, ".git"))) return { folder, config };
    if (dirname(folder) === folder) return { folder: start };
  }
}

/** The last config of a project that loaded. */
interface LastGood {
  /** Tells the versions of Telltale apart, whose settings may differ in shape. */
  release: string;
  /** The hash of the config's text and variables. */
  source: string;
  settings: Settings;
}

interface ConfigContext {
  agent: string;
  env: Environment;
  folder: string;
  version: string;
}

/** A config that cannot be read may have asked for no blocks and no text, so neither is risked. */
const ONLY_OBSERVING: Settings = {
  ...DEFAULT_SETTINGS,
  capture: "none",
  guard: { ...DEFAULT_SETTINGS.guard, mode: "observe" },
};

/**
 * Checking a config takes longer than all else that the hook does, so the result is kept until the config changes. It
 * also stands in while the config is broken, and `fault` then says so.
 */
export async function projectSettings(
  config: string | undefined,
  context: ConfigContext,
): Promise<{ settings: Settings; fault?: string }> {
  if (config === undefined) return { settings: DEFAULT_SETTINGS };
  const { agent, env, folder, version } = context;
  const path = statePath(folder, "config", [config, agent]);
  const release = hashJson([version, JSON.stringify(DEFAULT_SETTINGS)]);
  const kept = readLastGood(path, release);
  let loaded: LastGood;
  try {
    // The hash needs only the bytes and the variables' names. Without its zero bytes, UTF-16 shows those names too.
    const text = readFileSync(config, "latin1");
    const variables = [...text.replaceAll("\0", "").matchAll(/\$\{(\w+)/g)].map(([, name = ""]) => env[name] ?? null);
    const source = hashJson([text, variables]);
    if (kept?.source === source) return { settings: kept.settings };
    loaded = { release, source, settings: (await import("./read-settings.js")).readSettings(config, agent, env) };
  } catch (error) {
    const meanwhile = kept ? "watches by the last good one" : "only observes";
    const fault = `the config is broken, so the hook ${meanwhile}: ${messageOf(error)}`;
    return { settings: kept?.settings ?? ONLY_OBSERVING, fault };
  }
  writeState(path, loaded);
  return { settings: loaded.settings };
}

function readLastGood(path: string, release: string): LastGood | undefined {
  try {
    const kept = readState<LastGood>(path);
    return kept?.release === release ? kept : undefined;
  } catch {
    // A damaged file is replaced once the config has loaded.
    return undefined;
  }
}
