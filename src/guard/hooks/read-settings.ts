import type { Environment } from "../../core/config/config-text.js";
import { settingsFor } from "../../core/config/parse-config.js";
import { DEFAULT_SETTINGS, type Settings } from "../../core/config/settings.js";
import { readConfigFile } from "../monitor/load-config.js";
import { leftToServer } from "../monitor/server-link.js";

/** Only a server acts and notifies: nobody could resume a pause of the hook's own. So no secret is left in the result. */
export function readSettings(config: string, agent: string, env: Environment): Settings {
  const settings = leftToServer(settingsFor(readConfigFile(config, { env }), agent));
  return { ...settings, server: DEFAULT_SETTINGS.server };
}
