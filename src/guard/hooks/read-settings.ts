import type { Environment } from "../../core/config/config-text.js";
import { settingsFor } from "../../core/config/parse-config.js";
import { DEFAULT_SETTINGS, type Settings } from "../../core/config/settings.js";
import { readConfigFile } from "../monitor/load-config.js";
import { leftToServer } from "../monitor/server-link.js";

/**
 * The settings without actions, notifications or the server's keys. Those are left to a server, because nobody could
 * resume an agent that the hook itself had paused. The result holds no secret, so it can be cached on disk.
 */
export function readSettings(config: string, agent: string, env: Environment): Settings {
  const settings = leftToServer(settingsFor(readConfigFile(config, { env }), agent));
  return { ...settings, server: DEFAULT_SETTINGS.server };
}
