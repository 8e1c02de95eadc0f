import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { ServerContact } from "./outbox.js";
import { readState, stateFolder, statePath, unlessCode, writeState } from "./state-files.js";

/** The latest call of one client's hook in one project. Only the hook knows what environment the client gives it. */
export interface Firing {
  client: string;
  project: string;
  at: number;
  /** Why the step was not watched. */
  fault?: string;
  /** Absent if the hook had no `TELLTALE_URL`. */
  server?: ServerContact;
}

export function recordFiring(home: string, firing: Firing): void {
  try {
    writeState(statePath(stateFolder(home), "firing", [firing.client, firing.project]), firing);
  } catch {
    // The session's state is in the same folder, and its fault has been reported.
  }
}

/** Of all clients and projects, the latest first. A damaged record counts as none: the next call replaces it. */
export function readFirings(home: string): Firing[] {
  const folder = join(home, "hooks");
  return (unlessCode("ENOENT", () => readdirSync(folder)) ?? [])
    .filter((name) => /^firing-.*\.state$/.test(name))
    .flatMap((name) => {
      try {
        return readState<Firing>(join(folder, name)) ?? [];
      } catch {
        return [];
      }
    })
    .sort((one, other) => other.at - one.at);
}
