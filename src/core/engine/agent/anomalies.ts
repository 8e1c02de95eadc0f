import { copyFinding, type Finding } from "../../events/finding.js";
import { remember, slide } from "../../facts/bounded.js";

/** The list of an agent's alarms, thinned by the cooldown. Who is told of them is up to their incidents. */
export interface AnomalyState {
  /** Oldest first, since it was last cleared. */
  list: Finding[];
  /** Unix milliseconds at which each type and subject was last listed. */
  reportedAt: Map<string, number>;
}

const MAX_LISTED = 1000;
const MAX_COOLDOWNS = 2000;

export function createAnomalyState(): AnomalyState {
  return { list: [], reportedAt: new Map() };
}

/** Lists an alarm, unless one of the same type about the same thing was listed within the cooldown. */
export function listAnomaly(state: AnomalyState, finding: Finding, time: number | undefined, cooldown: number): void {
  const key = `${finding.type} ${finding.subject}`;
  const last = state.reportedAt.get(key);
  if (time !== undefined && last !== undefined && Math.abs(time - last) < cooldown * 1000) return;
  if (time !== undefined) remember(state.reportedAt, key, time, MAX_COOLDOWNS);
  // A copy, since the finding goes on changing with its episode.
  slide(state.list, copyFinding(finding), MAX_LISTED);
}
