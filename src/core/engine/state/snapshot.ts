import { hashJson } from "../../events/hash.js";
import { isObject, type Json } from "../../events/json.js";
import { checkVersion, type SavedState } from "./saved-state.js";

/** One agent's whole state as plain JSON. It holds no config and no unmasked secret. */
export interface Snapshot {
  version: number;
  agent: string;
  /** Tells a damaged or edited snapshot from a whole one. */
  checksum: string;
  /** Its layout is private. */
  state: Json;
}

export function withChecksum({ version, agent, state }: SavedState): Snapshot {
  return { version, agent, checksum: hashJson([agent, state]), state };
}

/** Throws unless it is a whole snapshot of a version that this release reads. */
export function checkSnapshot(snapshot: unknown): SavedState {
  if (!isObject(snapshot) || typeof snapshot.version !== "number" || typeof snapshot.agent !== "string") {
    throw new TypeError("This is no Telltale snapshot: pass the object that snapshot() returned.");
  }
  const { version, agent, checksum } = snapshot;
  const state = (snapshot.state ?? null) as Json;
  checkVersion(version);
  if (checksum !== hashJson([agent, state])) {
    throw new TypeError("The snapshot is damaged: its checksum does not match its content.");
  }
  return { version, agent, state };
}
