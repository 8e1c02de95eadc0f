import type { Workload } from "./contenders.js";
import { isCall, type Turn } from "./corpus.js";
import { median } from "./speed/measure.js";

export const ROUNDS = 21;
/** V8 is still compiling during the first few, and its threads count in the CPU time. */
const WARM_UP_ROUNDS = 5;

/**
 * Microseconds of CPU time a call. The workloads take turns, and each is measured against the first one in the same
 * round, since two medians of their own may come from a slow and a fast spell of the machine.
 */
export function timeWorkloads(workloads: readonly Workload[], turns: readonly Turn[]): Map<Workload, number> {
  const calls = turns.flat().filter(isCall).length;
  const entries = workloads.map((workload) => ({ workload, work: workload(turns), times: [] as number[] }));
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const { work, times } of entries) {
      const start = process.cpuUsage();
      work();
      const { user, system } = process.cpuUsage(start);
      if (round >= 0) times.push((user + system) / calls);
    }
  }
  const baseline = entries[0]?.times ?? [];
  const ratioOf = (times: number[]): number => median(times.map((time, round) => time / (baseline[round] ?? time)));
  return new Map(entries.map(({ workload, times }) => [workload, ratioOf(times) * median(baseline)]));
}
