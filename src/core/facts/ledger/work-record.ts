import { CHECK_KINDS } from "../../events/event.js";
import { type CheckRecord, noteCheck, type Place } from "../checks/check-record.js";
import type { FinishedCheck } from "../checks/checks.js";
import type { ClaimKind } from "../claims/claim.js";
import type { TodoRecord } from "./todo-record.js";

/** The latest attempt at something that a reply may claim. Without `isDone`, how it stands is not known. */
export interface Deed extends Place {
  isDone?: boolean;
  tool?: string;
  error?: string;
  failures?: number;
  /** It failed in a way that leaves open whether it took effect, such as a timeout. */
  isTransient?: boolean;
  /** The background job that it runs in. */
  job?: string;
  /** There has been more to commit or to push since. */
  isOutdated?: boolean;
}

/** Sorts of calls, by what each could have done or shown without saying so. */
export type Sort =
  /** A script, a tool that nobody knows, or lost events: anything. */
  | "unknown"
  /** A project's own task, or a git hook, which may run other checks on its way. */
  | "task"
  | "fileWrite"
  | "otherWrite"
  | "localRead"
  | "remoteRead";

/** What a run and its subagents have done, as far as a reply may speak of it. */
export interface WorkRecord extends CheckRecord {
  deeds: Map<ClaimKind, Deed>;
  /** The latest writes to files, by `fileKey`. */
  files?: Map<string, Deed>;
  /** The latest call of each sort. */
  ran: Partial<Record<Sort, Place>>;
  /** The latest look-up that failed. */
  failedLookUp?: Deed;
  todos?: TodoRecord;
  hasEditedCode?: boolean;
  /** It shows a call or a response. A sender that reports only starts and ends would not report a deed either. */
  hasSteps?: boolean;
  /** Calls that hand work on, and subagents that are recorded to their end. */
  delegations: number;
  subagents: number;
  /** Events were lost, among which anything may have succeeded. */
  followsGap?: boolean;
  /** What a person has said is so. */
  told?: ClaimKind[];
  /** What a person has asked for. */
  asked?: ClaimKind[];
  /** A person or the system prompt has given prices or shares. */
  wasGivenFigures?: boolean;
  hasCalls?: boolean;
}

export function createWorkRecord(): WorkRecord {
  return { deeds: new Map(), ran: {}, delegations: 0, subagents: 0 };
}

/** The record after lost events. Other commands may have passed, and the code may have changed in any way. */
export function recordAfterGap(place: Place): WorkRecord {
  const greenKeys = new Map(CHECK_KINDS.map((kind) => [kind, ""]));
  return { ...createWorkRecord(), ran: { unknown: place }, followsGap: true, greenKeys, changed: "rewritten" };
}

export function recordCheck(record: WorkRecord, finished: FinishedCheck, run: string): void {
  const { check, step } = finished;
  noteCheck(record, finished, run);
  record.hasSteps = true;
  // `redChecks` tells whether a red run still counts.
  record.deeds.set(check.kind, { run, step, isDone: check.passed || undefined });
  // Tests and type checks compile the code, so a build that failed before them may be mended.
  if (check.passed && check.kind !== "lint") doubt(record, (kind, { isDone }) => kind === "build" && !isDone);
}

export function recordDeed(record: WorkRecord, kind: ClaimKind, deed: Deed): void {
  const known = record.deeds.get(kind);
  const isSame = known?.job !== undefined && known.job === deed.job;
  const isReplaced = known === undefined || isSame || deed.isDone || kind === "build" || known.isOutdated;
  // One success makes "sent" true, and so may an attempt whose end does not show.
  if (!isReplaced && known.isDone !== false) return;
  record.deeds.set(kind, deed.isDone === false && record.followsGap ? placeOf(deed) : deed);
  if (kind === "commit" && deed.isDone) outdate(record, "push");
}

/** A commit speaks for the changes before it, and a push for the commits, so a later attempt is judged by itself. */
export function outdate({ deeds }: WorkRecord, kind: "commit" | "push"): void {
  const deed = deeds.get(kind);
  if (deed) deed.isOutdated = true;
}

/** Forgets how these deeds ended. */
export function doubt({ deeds }: WorkRecord, isDoubted: (kind: ClaimKind, deed: Deed) => boolean): void {
  for (const [kind, deed] of deeds)
    if (deed.isDone !== undefined && isDoubted(kind, deed)) deeds.set(kind, placeOf(deed));
}

export function placeOf({ run, step }: Place): Place {
  return { run, step };
}
