import type { AnyEvent } from "../../events/event.js";
import { remember } from "../../facts/bounded.js";
import type { RunState, RunsState } from "./run-state.js";

// At the limit of open runs, those that are still at work are kept and new ones are refused. Only runs that have long
// been idle make room, or a sender that never ends its runs would shut out all its later ones.

const IDLE_MS = 900_000;
/** A run that has been silent for this long has lost its process. */
const DEAD_MS = 86_400_000;
const MANY_RUNS = 1000;
/** Without times, a run is idle once the agent has had this many events for each open run since its last. */
const IDLE_EVENTS_PER_RUN = 4;

/** The runs to give up so that a new one finds room. Undefined while there is room, or none is idle. */
export function idleRuns(state: RunsState, now: number | undefined, limit: number): Set<RunState> | undefined {
  const { open } = state;
  if (open.size < limit) return undefined;
  // A search looks at every run, so it is not repeated for each event.
  if (++state.events < (state.nextSweep ?? 0)) return undefined;
  state.nextSweep = state.events + (limit >> 6);
  const isLongAgo = ({ lastEventNumber }: RunState): boolean =>
    state.events - lastEventNumber > IDLE_EVENTS_PER_RUN * limit;
  const idle = runsOfIdleFamilies(state, (run) =>
    now === undefined || run.lastSeenAt === undefined ? isLongAgo(run) : isSilent(run, now, IDLE_MS),
  );
  return idle.size > 0 ? idle : undefined;
}

/** The runs to give up at a tick of the clock. `stallMs` is the silence after which a run is reported as stalled. */
export function deadRuns(state: RunsState, now: number, stallMs: number): Set<RunState> {
  // So many open runs take much memory, and most likely their sender never ends them.
  const silenceMs = state.open.size > MANY_RUNS ? Math.min(DEAD_MS, Math.max(IDLE_MS, stallMs)) : DEAD_MS;
  return runsOfIdleFamilies(state, (run) => !run.isPast && isSilent(run, now, silenceMs));
}

function isSilent({ lastSeenAt, waitingForPerson }: RunState, now: number, ms: number): boolean {
  return now - (lastSeenAt ?? now) >= ms && !waitingForPerson;
}

/** A parent is not idle while one of its subagents works. */
function runsOfIdleFamilies({ open }: RunsState, isIdle: (run: RunState) => boolean): Set<RunState> {
  const runs = [...open.values()];
  const parentsAtWork = new Set<string | undefined>();
  for (const run of runs.filter((each) => !isIdle(each))) {
    for (let at: RunState | undefined = run; at && !parentsAtWork.has(at.parent); at = open.get(at.parent ?? "")) {
      parentsAtWork.add(at.parent);
    }
  }
  return new Set(runs.filter((run) => isIdle(run) && !parentsAtWork.has(run.id)));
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
