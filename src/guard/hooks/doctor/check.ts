import type { Environment } from "../../../core/config/config-text.js";
import { formatDuration } from "../../../core/events/duration.js";

/** One thing that was looked at. A `problem` is known to be broken; a `warning` may be. */
export interface Check {
  topic: "installed" | "fired" | "server" | "config" | "folder" | "fault" | "stop";
  status: "ok" | "info" | "warning" | "problem";
  message: string;
  fix?: string;
}

/** The folder, environment and time in which the diagnosis is made. */
export interface Surroundings {
  cwd: string;
  env: Environment;
  userHome: string;
  /** Telltale's folder for this shell, then any other that a hook may have used. */
  dataFolders: [string, ...string[]];
  now: number;
}

export function ago(time: number, now: number): string {
  return `${formatDuration(Math.max(0, Math.round((now - time) / 1000)))} ago`;
}
