import type { OtherAgents, Outcome } from "../../core/engine/arrival.js";
import type { Engine } from "../../core/engine/engine.js";
import type { Ancestor } from "../../core/engine/runs/run-state.js";
import type { AnyEvent } from "../../core/events/event.js";
import type { RunLog } from "./run-log.js";

/** What one monitor needs of another, whose run is the parent of one of its own. */
export interface Neighbour {
  readonly engine: Engine;
  recordCopy(copy: AnyEvent): Pick<Outcome, "effects">;
  logOf(run: string): RunLog | undefined;
}

export interface Neighbours extends OtherAgents {
  logOf(ancestor: Ancestor): RunLog | undefined;
}

/** The monitors of this process. The references are weak, so that one which its user has dropped can be collected. */
const monitors = new Set<WeakRef<Neighbour>>();

function alive(): Neighbour[] {
  for (const each of monitors) if (each.deref() === undefined) monitors.delete(each);
  return [...monitors].flatMap((each) => each.deref() ?? []);
}

function monitorOf({ agent, run }: Ancestor): Neighbour | undefined {
  return alive().findLast(({ engine }) => engine.agent === agent && engine.view.ownerOf(run));
}

const NEIGHBOURS: Neighbours = {
  ownersOf: (run) => alive().flatMap(({ engine }) => engine.view.ownerOf(run) ?? []),
  record: (copy) => monitorOf(copy)?.recordCopy(copy),
  logOf: (ancestor) => monitorOf(ancestor)?.logOf(ancestor.run),
};

/** Lets the process's other monitors find this one, and gives the way to them. */
export function joinNeighbours(monitor: Neighbour): Neighbours {
  // Clearing out is done ever more seldom, since it looks at every monitor.
  if (Number.isInteger(Math.log2(monitors.size))) alive();
  monitors.add(new WeakRef(monitor));
  return NEIGHBOURS;
}
