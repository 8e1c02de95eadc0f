import type { EventOf } from "../../events/event.js";
import { remember } from "../../facts/bounded.js";
import type { OtherAgents } from "../arrival.js";
import { findAncestors } from "../subagents.js";
import type { Family, RunState, RunsState } from "./run-state.js";

/** Beside one for each open run. */
const MAX_IDLE_FAMILIES = 2000;

/** Puts a run into its parent's family. If the parent is of another agent, the run heads a family here. */
export function linkToParent(
  { open, ended }: RunsState,
  agent: string,
  run: RunState,
  { parent, parentAgent }: EventOf<"run_start">,
  others: OtherAgents | undefined,
): void {
  const mayBeOwn = (parentAgent ?? agent) === agent;
  if (parent === undefined || (mayBeOwn && parent === run.id) || run.parent !== undefined) return;
  run.parent = parent;
  const own = mayBeOwn ? (open.get(parent) ?? ended.get(parent)) : undefined;
  if (own === undefined && parentAgent !== agent) {
    const owners = others?.ownersOf(parent).filter((owner) => owner.agent !== agent) ?? [];
    run.ancestors = findAncestors({ parent, parentAgent }, owners);
  }
  // A parent that nobody knows may be of this agent, and start later.
  if (run.ancestors === undefined) Object.assign(run, { root: own?.root ?? parent, ancestors: own?.ancestors });
}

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
