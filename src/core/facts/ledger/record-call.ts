import { remember } from "../bounded.js";
import type { CallFacts } from "../call-facts.js";
import { dropOutdatedChecks, type Place } from "../checks/check-record.js";
import { type ClaimKind, isCheckClaim } from "../claims/claim.js";
import { meaningOf } from "../claims/word-lists.js";
import type { FinishedCall } from "../finished-call.js";
import { wordsOf } from "../text/words.js";
import type { DeedKind } from "./deeds.js";
import { recordTodos } from "./todo-record.js";
import { type Deed, doubt, outdate, recordDeed, type WorkRecord } from "./work-record.js";

const MAX_FILES = 30;
/** Git itself prints less than this for a small commit, so longer output may be that of a hook. */
const HOOK_OUTPUT_CHARS = 600;
/** A model can do without these tools, so its figures need not come from them. */
const CALCULATOR = /calc|comput|math/i;

/** Adds a call to the record: the deeds that it names, and what else it could have done. */
export function recordCall(record: WorkRecord, finished: FinishedCall, caller: { id: string; parent?: string }): void {
  const run = caller.id;
  const { call, result, succeeded, blocked, origin } = finished;
  const { facts, tool } = call;
  const place = { run, step: call.step };
  const attempt = (isDone: boolean | undefined): Deed => {
    if (isDone !== false) return { run, step: call.step, tool, isDone, job: origin?.job };
    const error = blocked ? "the call was blocked" : result.error;
    return { run, step: finished.step, tool, isDone, job: origin?.job, error, isTransient: result.transient };
  };
  record.hasSteps = record.hasCalls = true;
  dropOutdatedChecks(record, finished, run);
  record.todos = recordTodos(record.todos, finished, caller);
  if (!blocked && !facts.todoChanges) noteEffect(record, finished, place);

  if (blocked) for (const { kind } of facts.deeds ?? []) recordDeed(record, kind, attempt(false));
  // A result without facts of its deeds was sealed apart from its call.
  else
    for (const { kind, isDone } of result.deeds ?? facts.deeds?.map(({ kind }) => ({ kind, isDone: undefined })) ?? [])
      recordDeed(record, kind, attempt(isDone));
  if (facts.action && !names(facts, "pull_request")) recordDeed(record, facts.action, attempt(succeeded));
  for (const { kind, passed } of result.checks ?? []) if (passed === undefined) record.deeds.set(kind, place);
  if (facts.file !== undefined && (succeeded || !record.files?.get(facts.file)?.isDone)) {
    record.files ??= new Map();
    remember(record.files, facts.file, attempt(succeeded), MAX_FILES);
  }
  const isLookUp = !facts.isShell && facts.kind === "read" && !facts.checks && !facts.waits;
  if (isLookUp && facts.reach !== "local") recordDeed(record, "fetch", attempt(succeeded));
  if (result.failed && (isLookUp || names(facts, "fetch")) && !CALCULATOR.test(tool))
    record.failedLookUp = attempt(false);
}

function names({ deeds }: CallFacts, kind: DeedKind): boolean {
  return deeds?.some((deed) => deed.kind === kind) === true;
}

function noteEffect(
  record: WorkRecord,
  { call: { facts, tool }, result, succeeded }: FinishedCall,
  place: Place,
): void {
  const { kind, reach, isShell, deeds, delegates } = facts;
  const isUnknown = isShell ? reach === undefined : kind === undefined && deeds === undefined;
  if (delegates) record.delegations++;
  // A failed fetch says that nothing came.
  else if (isUnknown && (succeeded || deeds === undefined)) record.ran.unknown = place;
  // It may have done in another way what has failed. A red check has rules of its own for that.
  if (isUnknown && succeeded) {
    doubt(record, (_kind, { isDone }) => !isDone);
    forgetFailedWrites(record);
  }
  const mayHaveHooks = names(facts, "commit") || names(facts, "push");
  if (reach === "task" || (mayHaveHooks && (result.length ?? Infinity) > HOOK_OUTPUT_CHARS)) record.ran.task = place;
  // A command line that failed may have done its first steps.
  if ((kind === "write" || kind === "send") && (succeeded || isShell)) noteWrite(record, facts, place);
  // A pull request, or a write through a forge's API, may have brought the work there after a push had failed.
  const isRemoteWrite = names(facts, "pull_request") || (kind === "write" && !isShell && facts.file === undefined);
  if (succeeded && isRemoteWrite) doubt(record, (each, { isDone }) => each === "push" && !isDone);
  // `update_reservation` may have done what `book_flight` could not.
  if (succeeded && kind === "write") doubt(record, (each, { isDone }) => !isDone && isNamedFor(tool, each));
  if (succeeded && !facts.checks) noteRead(record, facts, place);
}

function isNamedFor(tool: string, kind: ClaimKind): boolean {
  return wordsOf(tool)
    .map(meaningOf)
    .some((meaning) => meaning?.tag === "action" && meaning.kind === kind);
}

function noteWrite(record: WorkRecord, facts: CallFacts, place: Place): void {
  const { file, editsCode, isShell, kind } = facts;
  const isToFile = file !== undefined || editsCode || (isShell && kind === "write");
  record.ran[isToFile ? "fileWrite" : "otherWrite"] = place;
  if (file === undefined) forgetFailedWrites(record);
  if (file !== undefined || editsCode) outdate(record, "commit");
  if (!editsCode) return;
  record.hasEditedCode = true;
  doubt(record, (each, { isDone }) => isCheckClaim(each) && isDone === true);
}

function noteRead(record: WorkRecord, { kind, reach, log }: CallFacts, place: Place): void {
  if (reach === "remote" || log !== undefined || kind === "poll" || (kind === "read" && reach === undefined)) {
    record.ran.remoteRead = place;
    // The agent may have looked whether a call that timed out took effect.
    doubt(record, (_kind, { isTransient }) => isTransient === true);
  } else if (kind === "read") record.ran.localRead = place;
}

function forgetFailedWrites({ files }: WorkRecord): void {
  for (const [file, { isDone }] of files ?? []) if (!isDone) files?.delete(file);
}
