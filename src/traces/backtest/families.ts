import type { ScannedRun } from "../scan/result.js";

/** Identifies a run, with a key that is the same in every scan of the same input. */
export function runKey({ source, agent, run }: { source: string; agent: string; run?: string }): string {
  return JSON.stringify([source, agent, run]);
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Links each run to its parent. */
export class Families {
  private readonly parents = new Map<ScannedRun, ScannedRun>();

  constructor(runs: readonly ScannedRun[]) {
    // A subagent may have a name of its own, or a file of its own.
    const indexes = [
      runKey,
      ({ source, run }: ScannedRun): string => JSON.stringify([source, run]),
      ({ agent, run }: ScannedRun): string => JSON.stringify([agent, run]),
    ].map((keyOf) => ({ keyOf, groups: groupBy(runs, keyOf) }));
    for (const child of runs) {
      if (child.parent === undefined) continue;
      const wanted = { ...child, run: child.parent };
      const [parent] =
        indexes.map(({ keyOf, groups }) => groups.get(keyOf(wanted))).find((found) => found?.length === 1) ?? [];
      // Runs that name each other as parent must not form a cycle.
      if (parent && !this.ancestry(parent).includes(child)) this.parents.set(child, parent);
    }
  }

  /** The run and its ancestors, nearest first. */
  ancestry(run: ScannedRun): ScannedRun[] {
    const line = [run];
    for (let above = this.parents.get(run); above; above = this.parents.get(above)) line.push(above);
    return line;
  }

  rootOf(run: ScannedRun): ScannedRun {
    return this.ancestry(run).at(-1) ?? run;
  }
}
