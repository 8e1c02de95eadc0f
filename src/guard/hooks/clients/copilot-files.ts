import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../../../core/config/config-text.js";

export const COPILOT_PROJECT_FILE = ".github/hooks/telltale.json";

/** Copilot CLI's payloads do not name their event, so each hook is given it in this variable. */
export const EVENT_VARIABLE = "TELLTALE_HOOK_EVENT";

export function copilotHome(env: Environment): string {
  const home = process.platform === "win32" ? env.USERPROFILE : env.HOME;
  return env.COPILOT_HOME || join(home || homedir(), ".copilot");
}

export function copilotUserFile(env: Environment): string {
  return join(copilotHome(env), "hooks", "telltale.json");
}
