import { slide } from "../../facts/bounded.js";

// A test for change takes its runs for independent draws from one kind of work. This file picks runs that are.

export interface Sampling {
  /** The sessions of the latest runs, for those that were sampled. */
  sessions: (string | undefined)[];
  /** A moving average of whether a session's run used a shell or edited code. */
  codingShare: number;
  /** About how many runs were sampled in the last day: each counts for less as it ages. */
  load: number;
  lastAt?: number;
}

export interface Candidate {
  session?: string;
  parent?: string;
  isCoding: boolean;
  time?: number;
}

const DAY_MS = 86_400_000;
const CODING_RUNS = 50;
const MAX_CODING_SHARE = 0.1;
const RUNS_BETWEEN_TURNS = 8;
const BUSY_LOAD = 1000;
const BUSY_GAP_MS = 30_000;

export function createSampling(): Sampling {
  return { sessions: [], codingShare: 0, load: 0 };
}

export function takesSample(sampling: Sampling, run: Candidate): boolean {
  return !isPersonCoding(sampling, run) && !followsRelatedRun(sampling, run) && hasRoom(sampling, run);
}

/**
 * Where a person gives a coding agent one task after another, the day's work decides how its runs look, so it has no
 * normal. That holds for the turns that only talk too, so the agent's share of coding decides, and not the one run.
 */
function isPersonCoding(sampling: Sampling, { session, isCoding }: Candidate): boolean {
  if (session === undefined) return false;
  sampling.codingShare += (Number(isCoding) - sampling.codingShare) / CODING_RUNS;
  return sampling.codingShare > MAX_CODING_SHARE;
}

/** The turns of one conversation resemble each other, and so do the subagents of one run. */
function followsRelatedRun({ sessions }: Sampling, { session, parent }: Candidate): boolean {
  const group = session ?? parent;
  const follows = group !== undefined && sessions.includes(group);
  slide(sessions, follows ? undefined : group, RUNS_BETWEEN_TURNS);
  return follows;
}

/** Heavy traffic comes in bursts of like work. Spreading the samples over time keeps a burst from passing for a change. */
function hasRoom(sampling: Sampling, { time }: Candidate): boolean {
  const elapsed = time === undefined ? undefined : Math.abs(time - (sampling.lastAt ?? time));
  if (sampling.load > BUSY_LOAD && elapsed !== undefined && elapsed < BUSY_GAP_MS) return false;
  sampling.load = sampling.load * Math.exp(-(elapsed ?? 0) / DAY_MS) + 1;
  sampling.lastAt = time;
  return true;
}
