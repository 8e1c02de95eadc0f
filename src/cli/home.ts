import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

/** The folder for Telltale's data: `TELLTALE_HOME`, else the platform's usual place. It may not exist yet. */
export function telltaleHome(
  env: Record<string, string | undefined> = process.env,
  platform: string = process.platform,
): string {
  const { TELLTALE_HOME, LOCALAPPDATA, XDG_DATA_HOME } = env;
  // A service file or a quoted value leaves the tilde as it is.
  if (TELLTALE_HOME) return resolve(TELLTALE_HOME.replace(/^~(?=$|[/\\])/, () => homedir()));
  if (platform === "win32") return join(LOCALAPPDATA || join(homedir(), "AppData", "Local"), "telltale");
  if (platform === "darwin") return join(homedir(), "Library", "Application Support", "telltale");
  return join(
    XDG_DATA_HOME && isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(homedir(), ".local", "share"),
    "telltale",
  );
}

export function defaultDatabase(env?: Record<string, string | undefined>): string {
  return join(telltaleHome(env), "telltale.db");
}
