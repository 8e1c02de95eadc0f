import type { RunTick } from "../../detectors/detector.js";
import { isTurn, type RunState, type RunsState } from "./run-state.js";

/** Parents can form a ring in bad data. */
const MAX_DEPTH = 64;

/** What a clock tick shows of each open run that has times. The runs of a trace are old, and count only `withPast`. */
export function runTicks({ open }: RunsState, now: number, withPast: boolean): Map<RunState, RunTick> {
  const ticks = new Map<RunState, RunTick>();
  const waitingRoots = new Set([...open.values()].filter((run) => run.waitingForPerson).map((run) => run.root));
  // After a gap with nothing behind it, a silence proves nothing: the run may have ended, or asked a person.
  const unknownRoots = new Set([...open.values()].filter((run) => run.lastType === "gap").map((run) => run.root));
  for (const run of open.values()) {
    if (unknownRoots.has(run.root)) continue;
    if (run.lastSeenAt === undefined || isTurn(run.id) || (run.isPast && !withPast)) continue;
    const waitingForPerson = waitingRoots.has(run.root);
    ticks.set(run, { now, lastSeenAt: run.lastSeenAt, waitingForPerson, openCalls: [...run.history.open] });
  }
  const parentOf = (run: RunState): RunState | undefined =>
    run.parent === undefined ? undefined : open.get(run.parent);
  for (const run of ticks.keys()) {
    let ancestor = parentOf(run);
    for (let depth = 0; ancestor && ancestor !== run && depth < MAX_DEPTH; depth++, ancestor = parentOf(ancestor)) {
      const tick = ticks.get(ancestor);
      if (tick === undefined) continue;
      tick.lastSeenAt = Math.max(tick.lastSeenAt, run.lastSeenAt ?? 0);
      if (run.history.open.length > 0) tick.openCalls = [...tick.openCalls, ...run.history.open].slice(-100);
    }
  }
  for (const [run, tick] of ticks) {
    const parent = parentOf(run);
    // A silent parent's finding stands for its children's. In a ring of parents, no run would then be reported.
    if (parent && run.root !== run.id) tick.parentLastSeenAt = ticks.get(parent)?.lastSeenAt;
  }
  return ticks;
}
