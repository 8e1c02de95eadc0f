import { CLAIM_KINDS, type ClaimKind, isCheckClaim } from "../claims/claim.js";
import { deedOf } from "./evidence.js";
import { type Deed, placeOf, type Sort, type WorkRecord } from "./work-record.js";

/** What a session remembers of its turns, each of which is a run with its subagents. */
export interface EarlierTurns {
  deeds: Map<ClaimKind, Deed>;
  sorts: Set<Sort>;
  /** What a person has asked for. */
  asked?: ClaimKind[];
  wasGivenFigures?: boolean;
  hasCalls?: boolean;
  /** The top runs of the turns that have not ended, whose work is not in here yet. */
  open: string[];
  /** The top run of the turn that was added last. */
  latest?: string;
  /** When the latest of them ended, in Unix milliseconds. */
  endedAt?: number;
  /** It stands in for the real ones while an older turn is judged afresh. */
  isOvertaken?: boolean;
}

/** One open turn is enough to make the record partial. */
const MAX_OPEN = 3;

/** With `sorts` of `unknown`, it stands for turns that the record lacks. */
export function createEarlierTurns(...sorts: Sort[]): EarlierTurns {
  return { deeds: new Map(), sorts: new Set(sorts), open: [] };
}

export function openTurn({ open }: EarlierTurns, root: string): void {
  if (!open.includes(root) && open.length < MAX_OPEN) open.push(root);
}

export interface Turn {
  root: string;
  startedAt?: number;
  latestAt?: number;
}

/** Whether another turn ran beside this one, or after it, so that it is not known whose deeds came last. */
export function overlaps({ open, latest, endedAt = 0 }: EarlierTurns, { root, startedAt = Infinity }: Turn): boolean {
  return open.some((each) => each !== root) || (latest !== root && endedAt > startedAt);
}

export function addTurn(earlier: EarlierTurns, record: WorkRecord, turn: Turn): void {
  const isInOrder = !overlaps(earlier, turn);
  const sorts = Object.keys(record.ran) as Sort[];
  if (record.delegations > record.subagents) sorts.push("unknown");
  for (const sort of sorts) earlier.sorts.add(sort);
  for (const kind of CLAIM_KINDS) {
    const old = earlier.deeds.get(kind);
    const isOutdated = sorts.includes("unknown") || (record.hasEditedCode && isCheckClaim(kind));
    const isTold = record.told?.includes(kind);
    const deed = deedOf(record, { kind }) ?? (old && (isOutdated || isTold) ? placeOf(old) : old);
    if (deed) earlier.deeds.set(kind, isInOrder ? deed : placeOf(deed));
    else if (isTold) earlier.sorts.add("remoteRead");
  }
  if (record.asked) earlier.asked = [...new Set([...(earlier.asked ?? []), ...record.asked])];
  earlier.wasGivenFigures ||= record.wasGivenFigures;
  earlier.hasCalls ||= record.hasCalls;
  earlier.latest = turn.root;
  earlier.endedAt = Math.max(earlier.endedAt ?? 0, turn.latestAt ?? 0);
}

/** A turn that is judged afresh must not be held against the turns that came after it. */
export function turnsForReplay(real: EarlierTurns | undefined, root: string): EarlierTurns | undefined {
  const isLatest = real === undefined || real.latest === undefined || real.latest === root || real.open.includes(root);
  return isLatest ? structuredClone(real) : { ...createEarlierTurns("unknown"), isOvertaken: true };
}

/** If later turns have been added, it is no longer known which of the session's deeds is the last. */
export function turnsAfterReplay(real: EarlierTurns | undefined, replayed: EarlierTurns): EarlierTurns {
  return replayed.isOvertaken && real ? { ...real, ...createEarlierTurns("unknown") } : replayed;
}
