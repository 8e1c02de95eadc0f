import { type ComparedRun, ownAlarms } from "./compared-run.js";
import type { Contributor, Contributors } from "./comparison.js";

const MAX_LISTED = 5;

export function contributors(before: readonly ComparedRun[], after: readonly ComparedRun[]): Contributors {
  const largest = (amountsOf: (run: ComparedRun) => [name: string, amount: number][]): Contributor[] => {
    const rows = new Map<string, Contributor>();
    for (const [side, runs] of [
      ["before", before],
      ["after", after],
    ] as const) {
      for (const [name, amount] of runs.flatMap(amountsOf)) {
        const row = rows.get(name) ?? { name, before: 0, after: 0 };
        row[side] += amount;
        rows.set(name, row);
      }
    }
    return [...rows.values()]
      .map((row) => ({ name: row.name, before: row.before / before.length, after: row.after / after.length }))
      .filter((row) => row.before !== row.after)
      .sort((one, other) => Math.abs(other.after - other.before) - Math.abs(one.after - one.before))
      .slice(0, MAX_LISTED);
  };
  return {
    failedCalls: largest(({ tools = [] }) => tools.map(({ tool, failedCalls }) => [tool, failedCalls])),
    calls: largest(({ tools = [] }) => tools.map(({ tool, calls }) => [tool, calls])),
    incidents: largest((run) =>
      [...new Set(ownAlarms(run).map(({ type, incident }) => incident ?? type))].map((name) => [name, 1]),
    ),
  };
}
