import type { AnyEvent } from "../../events/event.js";
import { remember } from "../../facts/bounded.js";
import type { RunState, RunsState } from "./run-state.js";

// At the limit of open runs, those that are still at work are kept and new ones are refused. Only runs that have long
// been idle make room, or a sender that never ends its runs would shut out all its later ones.

const IDLE_MS = 900_000;
/** Without times, a run is idle once the agent has had this many events for each open run since its last. */
const IDLE_EVENTS_PER_RUN = 4;

/** The runs to give up so that a new one finds room. Undefined while there is room, or none is idle. */
export function idleRuns(state: RunsState, now: number | undefined, limit: number): Set<RunState> | undefined {
  const { open } = state;
  if (open.size < limit) return undefined;
  // A search looks at every run, so it is not repeated for each event.
  if (++state.events < (state.nextSweep ?? 0)) return undefined;
  state.nextSweep = state.events + (limit >> 6);
  const isIdle = ({ lastSeenAt, lastEventNumber, waitingForPerson }: RunState): boolean =>
    now === undefined || lastSeenAt === undefined
      ? state.events - lastEventNumber > IDLE_EVENTS_PER_RUN * limit
      : now - lastSeenAt >= IDLE_MS && !waitingForPerson;
  const idle = new Set([...open.values()].filter(isIdle));
  return idle.size > 0 ? idle : undefined;
}

/** Whether the event, which has no open run, is refused. A refused run can be started again once there is room. */
export function noteRefusal({ open, refused }: RunsState, { run, type }: AnyEvent, limit: number): boolean {
  const isRefused = open.size >= limit || (run !== undefined && type !== "run_start" && refused.has(run));
  if (run === undefined) return isRefused;
  if (isRefused && type !== "run_end") remember(refused, run, true, limit);
  else refused.delete(run);
  return isRefused;
}

export function describeRefusal(agent: string, limit: number): string {
  return `the agent "${agent}" has ${limit} runs open (limits.maxOpenRuns), so further runs are not judged; end each run, or raise the limit`;
}

export function describeAbandoned(agent: string, limit: number): string {
  return `the agent "${agent}" reached ${limit} open runs (limits.maxOpenRuns), so those that had long been idle were given up; end each run`;
}
