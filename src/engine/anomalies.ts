import type { Finding } from "../events/finding.js";
import { remember, slide } from "../facts/bounded.js";

interface OpenAnomaly {
  finding: Finding;
  /** The run that last showed it, until that run ends. No other run can close it before then. */
  inRun?: string;
}

export interface AnomalyState {
  /** Reported and not cleared, oldest first. */
  list: Finding[];
  open: Map<string, OpenAnomaly>;
  /** Unix milliseconds of each anomaly's last report. */
  reportedAt: Map<string, number>;
}

const MAX_LISTED = 1000;
const MAX_OPEN = 200;
const MAX_COOLDOWNS = 2000;

export function createAnomalyState(): AnomalyState {
  return { list: [], open: new Map(), reportedAt: new Map() };
}

/** The anomaly that a new alarm makes, or undefined if the cooldown silences it. */
export function raise(
  state: AnomalyState,
  finding: Finding,
  time: number | undefined,
  cooldownSeconds: number,
): Finding | undefined {
  const key = `${finding.type} ${finding.subject}`;
  const last = state.reportedAt.get(key);
  if (time !== undefined && last !== undefined && Math.abs(time - last) < cooldownSeconds * 1000) {
    const open = state.open.get(key);
    if (open) open.inRun = finding.run;
    return undefined;
  }
  // A copy, since the finding goes on changing with its episode.
  const anomaly = structuredClone(finding);
  if (time !== undefined) remember(state.reportedAt, key, time, MAX_COOLDOWNS);
  remember(state.open, key, { finding: anomaly, inRun: finding.run }, MAX_OPEN);
  slide(state.list, anomaly, MAX_LISTED);
  return anomaly;
}

/**
 * Closes the anomalies of earlier runs that `isOver` says are gone, now that `run` has ended.
 * Gives their types if no anomaly is left open.
 */
export function settle(state: AnomalyState, run: string | undefined, isOver: (type: string) => boolean): string[] {
  const closed = new Set<string>();
  for (const [key, open] of state.open) {
    if (open.inRun === undefined && isOver(open.finding.type)) {
      closed.add(open.finding.type);
      state.open.delete(key);
    }
    if (open.inRun === run) open.inRun = undefined;
  }
  return state.open.size === 0 ? [...closed] : [];
}
