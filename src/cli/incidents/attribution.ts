import { userInfo } from "node:os";
import type { Attribution } from "../../core/engine/incidents/incident.js";

export function attributionOf({ by = userName(), note }: Attribution): Attribution {
  return { by, note };
}

/** A container's user may have no name. */
function userName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
