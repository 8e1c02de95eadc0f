import { remember } from "../../facts/bounded.js";
import type { Family, RunState, RunsState } from "./run-state.js";

export const MAX_FAMILIES = 2000;
/** Enough for a subagent that reports a little after its parent's end. */
export const MIN_IDLE_FAMILIES = 20;

export function familyOf(runs: RunsState, run: RunState): Family {
  const { families, open } = runs;
  const known = families.get(run.root);
  if (known) return known;
  // Room is about to be made, and a long run must not lose its budget to many short ones.
  if (families.size >= MAX_FAMILIES) for (const each of open.values()) renewFamily(runs, each);
  return remember(families, run.root, { detectors: new Map() }, MAX_FAMILIES);
}

/** Makes a run's family the last to be forgotten, however long ago it began. */
export function renewFamily({ families }: RunsState, { root }: RunState): void {
  const family = families.get(root);
  if (family) remember(families, root, family, MAX_FAMILIES);
}

/** Of the families with no open run, keeps only the newest. */
export function forgetIdleFamilies({ families, open }: RunsState, kept: number): void {
  const roots = new Set([...open.values()].map(({ root }) => root));
  const idle = [...families.keys()].filter((root) => !roots.has(root));
  for (const root of idle.slice(0, -kept)) families.delete(root);
}
