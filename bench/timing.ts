import type { Workload } from "./contenders.js";
import { isCall, type Turn } from "./corpus.js";

export const ROUNDS = 21;
/** V8 is still compiling during the first few, and its threads count in the CPU time. */
const WARM_UP_ROUNDS = 5;

/** The median microseconds of CPU time a call. The workloads take turns, so that a busy spell slows them all alike. */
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
  return new Map(
    entries.map(({ workload, times }) => [workload, times.sort((one, other) => one - other)[ROUNDS >> 1] ?? 0]),
  );
}
