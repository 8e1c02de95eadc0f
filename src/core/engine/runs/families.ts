import { remember } from "../../facts/bounded.js";
import type { Family, RunState, RunsState } from "./run-state.js";

/** Beside one for each open run. */
const MAX_IDLE_FAMILIES = 2000;

export function familyOf(runs: RunsState, run: RunState): Family {
  const { families, open } = runs;
  const known = families.get(run.root);
  if (known) return known;
  if (families.size >= open.size + MAX_IDLE_FAMILIES + (open.size >> 2))
    forgetIdleFamilies(runs, MAX_IDLE_FAMILIES / 2);
  const family = { detectors: new Map() };
  families.set(run.root, family);
  return family;
}

/** Makes a run's family the last to be forgotten, however long ago it began. */
export function renewFamily({ families }: RunsState, { root }: RunState): void {
  const family = families.get(root);
  if (family) remember(families, root, family, Infinity);
}

/** Of the families with no open run, keeps only the newest. */
export function forgetIdleFamilies({ families, open }: RunsState, kept: number): void {
  const roots = new Set([...open.values()].map(({ root }) => root));
  const idle = [...families.keys()].filter((root) => !roots.has(root));
  for (const root of idle.slice(0, Math.max(0, idle.length - kept))) families.delete(root);
}
