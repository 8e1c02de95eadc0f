import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { ServerContact } from "./outbox.js";
import { readState, stateFolder, statePath, writeState } from "./state-files.js";

/** The latest call of one client's hook in one project. Only the hook knows what environment the client gives it. */
export interface Firing {
  client: string;
  project: string;
  at: number;
  /** Why the step was not watched. */
  fault?: string;
  /** What was wrong with the config, and what the hook went by instead. */
  configFault?: string;
  /** Absent if the hook had no `TELLTALE_URL`. */
  server?: ServerContact;
}

export function recordFiring(home: string, firing: Firing): void {
  try {
    writeState(statePath(stateFolder(home), "firing", [firing.client, firing.project]), firing);
  } catch {
    // The error is not reported twice: saving the session's state in the same folder has failed too.
  }
}

/** The latest firings of all clients and projects. An unreadable file is skipped, because the next call replaces it. */
export function readFirings(home: string): Firing[] {
  const folder = join(home, "hooks");
  return orNone(() => readdirSync(folder))
    .filter((name) => /^firing-.*\.state$/.test(name))
    .flatMap((name) => orNone(() => [readState<Firing>(join(folder, name))]))
    .filter((firing) => firing !== undefined);
}

function orNone<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}
