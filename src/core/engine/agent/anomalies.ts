import { copyFinding, type Finding } from "../../events/finding.js";
import { remember, slide } from "../../facts/bounded.js";

interface OpenAnomaly {
  finding: Finding;
  /** The open run that last showed the anomaly. No other run can close the anomaly until that one has ended. */
  inRun?: string;
}

export interface AnomalyState {
  /** Reported and not cleared, oldest first. */
  list: Finding[];
  open: Map<string, OpenAnomaly>;
  /** Unix milliseconds of each anomaly's last report. */
  reportedAt: Map<string, number>;
  /** The types that were reported since the last recovery. */
  unrecovered: Set<string>;
}

const MAX_LISTED = 1000;
const MAX_OPEN = 200;
const MAX_COOLDOWNS = 2000;

export function createAnomalyState(): AnomalyState {
  return { list: [], open: new Map(), reportedAt: new Map(), unrecovered: new Set() };
}

/** The anomaly that a new alarm makes, or undefined if the cooldown silences it. */
export function raise(
  state: AnomalyState,
  finding: Finding,
  time: number | undefined,
  cooldownSeconds: number,
): Finding | undefined {
  const key = keyOf(finding);
  const last = state.reportedAt.get(key);
  // A copy, since the finding goes on changing with its episode.
  const anomaly = copyFinding(finding);
  // The anomaly is opened during the cooldown too: an agent that relapses is not healthy just because nobody is told.
  remember(state.open, key, { finding: anomaly, inRun: finding.run }, MAX_OPEN);
  if (time !== undefined && last !== undefined && Math.abs(time - last) < cooldownSeconds * 1000) return undefined;
  if (time !== undefined) remember(state.reportedAt, key, time, MAX_COOLDOWNS);
  state.unrecovered.add(finding.type);
  slide(state.list, anomaly, MAX_LISTED);
  return anomaly;
}

/** An open anomaly says what its finding says now. The list keeps what was reported. */
export function follow(state: AnomalyState, finding: Finding): void {
  const open = state.open.get(keyOf(finding));
  // An update replaces a finding's evidence and steps, so they can be shared.
  if (open?.finding.id === finding.id) open.finding = { ...finding };
}

function keyOf({ type, subject }: Finding): string {
  return `${type} ${subject}`;
}

/**
 * Closes the anomalies of earlier runs that `isOver` says are gone, now that `run` has ended.
 * If none is left open, gives the types that the agent has recovered from.
 */
export function settle(state: AnomalyState, run: string | undefined, isOver: (type: string) => boolean): string[] {
  for (const [key, open] of state.open) {
    if (open.inRun === undefined && isOver(open.finding.type)) state.open.delete(key);
    if (open.inRun === run) open.inRun = undefined;
  }
  if (state.open.size > 0 || state.unrecovered.size === 0) return [];
  const types = [...state.unrecovered];
  state.unrecovered.clear();
  return types;
}

/** From now on, another run can close the anomalies that `run` showed. */
export function letGo(state: AnomalyState, run: string | undefined): void {
  for (const open of state.open.values()) if (open.inRun === run) open.inRun = undefined;
}
