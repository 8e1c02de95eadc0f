import type { Detector } from "../../detectors/detector.js";
import { remember } from "../../facts/bounded.js";
import type { Jobs } from "../../facts/checks/jobs.js";
import { turnsAfterReplay, turnsForReplay } from "../../facts/ledger/earlier-turns.js";
import { createSupplied, type SuppliedValues } from "../../facts/values/supplied-values.js";
import { familyOf } from "./families.js";
import type { DetectorStates, RunState, RunsState, Shared } from "./run-state.js";

// Finds the memory that a run has to itself, or shares with its family or its session.

/** Beside those of the open runs. */
const MAX_SESSIONS = 1000;

export function detectorState(runs: RunsState, run: RunState, detector: Detector): unknown {
  if (detector.state === undefined) return undefined;
  const states = statesIn(runs, run, detector.stateScope);
  if (states.get(detector.id) === undefined) states.set(detector.id, detector.state());
  return states.get(detector.id);
}

export function statesIn(runs: RunsState, run: RunState, scope: Detector["stateScope"]): DetectorStates {
  if (scope === "family") return familyOf(runs, run).detectors;
  // A subagent shares its parent's session id, but not its conversation.
  if (scope !== "session" || run.session === undefined || run.parent !== undefined) return run.detectors;
  return sessionOf(runs, run.session).detectors;
}

export function sessionOf({ sessions, open }: RunsState, id: string): Shared {
  return remember(sessions, id, sessions.get(id) ?? { detectors: new Map() }, MAX_SESSIONS + 2 * open.size);
}

/** What the runs of a session share, or without one the runs of a family. */
export function conversationOf(runs: RunsState, run: RunState): Shared {
  return run.session === undefined ? familyOf(runs, run) : sessionOf(runs, run.session);
}

/** A job may end in a later run than the one that started it. */
export function jobsOf(runs: RunsState, run: RunState): Jobs {
  const conversation = conversationOf(runs, run);
  conversation.jobs ??= new Map();
  run.earlierJobs ??= new Map([...conversation.jobs].flatMap(([id, job]) => (job.isSettled ? [] : [[id, { ...job }]])));
  return conversation.jobs;
}

export function suppliedTo(runs: RunsState, run: RunState): SuppliedValues {
  const conversation = conversationOf(runs, run);
  conversation.supplied ??= createSupplied();
  return conversation.supplied;
}

/**
 * Sessions to replay these runs in. The real ones have other runs too, and must not hear of these events twice. So a
 * replay knows only the jobs that its runs found there.
 */
export function sessionsForReplay(
  runs: readonly Pick<RunState, "session" | "earlierJobs" | "root">[],
  real: Map<string, Shared>,
): Map<string, Shared> {
  const sessions = new Map<string, Shared>();
  for (const { session, earlierJobs, root } of runs) {
    if (session === undefined || sessions.get(session)?.jobs) continue;
    const supplied = { ...createSupplied(), isIncomplete: true };
    sessions.set(session, {
      detectors: new Map(),
      jobs: structuredClone(earlierJobs),
      supplied,
      turns: turnsForReplay(real.get(session)?.turns, root),
    });
  }
  return sessions;
}

/** Takes over the jobs that a replay has started or ended. One that a later run has settled stays so. */
export function mergeReplayed(real: Map<string, Shared>, replayed: Map<string, Shared>): void {
  for (const [id, { jobs, turns }] of replayed) {
    const session = real.get(id);
    if (session && turns) session.turns = turnsAfterReplay(session.turns, turns);
    if (session === undefined || jobs === undefined) continue;
    session.jobs ??= new Map();
    for (const [name, job] of jobs) if (!session.jobs.get(name)?.isSettled) session.jobs.set(name, job);
  }
  for (const [id, session] of replayed) if (!real.has(id)) real.set(id, session);
}
