import type { CheckKind } from "../../events/event.js";
import { slide } from "../bounded.js";
import type { FinishedCall } from "../finished-call.js";
import type { FinishedCheck } from "./checks.js";
import type { Revert } from "./reverts.js";

export interface Place {
  run: string;
  step: number;
}

interface RedCheck extends Place {
  key: string;
  failures?: number;
  /** The totals that the code had before the edits which led to this run. */
  earlierTotals?: number[];
  isUnnamed?: boolean;
  /** Work was handed to a subagent afterwards. */
  wasDelegated?: boolean;
}

/** Which red checks still apply to the current code, over a run and its subagents. */
export interface CheckRecord {
  /** The last check of each kind, while it is red. */
  redChecks?: Map<CheckKind, RedCheck>;
  /** The command of the last green check of each kind. */
  greenKeys?: Map<CheckKind, string>;
  /** By which run and when the last check of each kind was started. */
  lastStarts?: Map<CheckKind, { run: string; time: number }>;
  /** The running total of the edits' sums after each of the latest. Equal totals mean the same code. */
  editTotals?: number[];
  /** How the code has changed since a check was last green: by edits with a sum, or in ways that do not show. */
  changed?: "edited" | "rewritten";
}

const MAX_EDIT_TOTALS = 10;

export function noteCheck(record: CheckRecord, { check, step, reverts, startedAt }: FinishedCheck, run: string): void {
  const { kind, passed, key, failures, isUnnamed } = check;
  if (isUndone(record, kind, reverts) || !noteStart(record, kind, run, startedAt)) return;
  if (passed) {
    record.changed = undefined;
    record.redChecks?.delete(kind);
    record.greenKeys ??= new Map();
    record.greenKeys.set(kind, key);
    return;
  }
  // The same code has passed, so a failure that some script prints is a quotation or an experiment.
  if (isUnnamed && record.greenKeys?.has(kind) && record.changed === undefined) return;
  record.redChecks ??= new Map();
  record.redChecks.set(kind, { run, step, key, failures, isUnnamed, earlierTotals: record.editTotals?.slice(0, -1) });
}

/** Gives false if another run started the same kind of check later and finished first, which outdates this one. */
function noteStart(record: CheckRecord, kind: CheckKind, run: string, time: number | undefined): boolean {
  if (time === undefined) return true;
  const last = record.lastStarts?.get(kind);
  if (last && last.run !== run && last.time > time) return false;
  record.lastStarts ??= new Map();
  record.lastStarts.set(kind, { run, time });
  return true;
}

/** Drops a red check once the edit that caused it is undone, or once a rerun has an unknown result. */
export function dropOutdatedChecks(
  record: CheckRecord,
  { call, result, succeeded, blocked }: FinishedCall,
  run: string,
): void {
  // A command line that failed may have done its first steps.
  if (blocked || !(succeeded || call.facts.isShell)) return;
  const { editSum, editsCode, runsCode, delegates } = call.facts;
  // Without a sum for the earlier change, any edit may be its inverse.
  const reverts = call.facts.reverts ?? (editsCode && record.changed === "rewritten" ? "maybe" : undefined);
  if (reverts) record.changed = "rewritten";
  else if (editsCode) record.changed ??= "edited";
  if (editSum) {
    record.editTotals ??= [0];
    slide(record.editTotals, ((record.editTotals.at(-1) ?? 0) + editSum) | 0, MAX_EDIT_TOTALS);
  }
  for (const [kind, red] of record.redChecks ?? []) {
    const isEditedBack = editSum && red.earlierTotals?.includes(record.editTotals?.at(-1) ?? 0);
    // A build or a script shows that it holds a check only when that fails, so any later program may be its rerun.
    const mayBeRerun = red.isUnnamed && succeeded && runsCode && !result.checks?.length;
    const isRerun = result.checks?.some((check) => check.kind === kind && check.passed === undefined);
    if (isEditedBack || isUndone(record, kind, reverts) || isRerun || mayBeRerun) record.redChecks?.delete(kind);
    else if (delegates && red.run === run && call.step > red.step) red.wasDelegated = true;
  }
}

/** Code that is replaced unseen may have been put back, if there was a green state to go back to. */
function isUndone({ greenKeys }: CheckRecord, kind: CheckKind, reverts: Revert | undefined): boolean {
  return reverts === "surely" || (reverts === "maybe" && greenKeys?.has(kind) === true);
}
