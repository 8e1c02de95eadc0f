import type { Levels } from "../fold-event.js";

/** A detector whose `stateVersion` has changed starts afresh, since it could not read what it remembered. */
export function dropOutdatedStates({ runs, health }: Levels): void {
  const { open, families, sessions } = runs.state;
  const { stateVersions } = health.state;
  for (const { id, detector } of runs.rules.detectors.values()) {
    const { stateVersion = 1 } = detector;
    if (stateVersion === (stateVersions.get(id) ?? 1)) continue;
    stateVersions.set(id, stateVersion);
    for (const { detectors } of [health.state, ...open.values(), ...families.values(), ...sessions.values()]) {
      detectors.delete(id);
    }
  }
}
