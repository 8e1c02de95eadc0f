import { settingsFor } from "../../core/config/parse-config.js";
import { counted } from "../../core/events/excerpt.js";
import type { Contents } from "../../server/store/backup/contents.js";
import { findConfig } from "../find-config.js";
import { defaultDatabase } from "../home.js";
import { UsageError } from "../usage-error.js";

export interface StoreFlags {
  database?: string;
  config?: string;
}

/** The store that `telltale serve` would use. */
export async function chosenStore(flags: StoreFlags): Promise<string> {
  const named = flags.database ?? (process.env.TELLTALE_DATABASE_URL || undefined);
  const location = named ?? settingsFor((await findConfig(flags.config)).config).server.database ?? defaultDatabase();
  if (location === ":memory:") throw new UsageError("A store in memory belongs to one process. Name a file or a URL.");
  return location;
}

export function describeContents({ agents = 0, runs = 0, findings = 0 }: Contents["rows"]): string {
  return `${counted(agents, "agent")}, ${counted(runs, "run")} and ${counted(findings, "finding")}`;
}

/** A database URL that was mistaken for a file's name would be printed with its password. */
export function refuseUrl(file: string): void {
  if (file.includes("://")) throw new UsageError("The argument is the backup's file. Name the store with --database.");
}
