import { CHECK_KINDS, type CheckKind } from "../../events/event.js";
import { type Claim, isCheckClaim } from "../claims/claim.js";
import type { Deed, Sort, WorkRecord } from "./work-record.js";

/** The deed in this turn that a claim speaks of. */
export function deedOf(record: WorkRecord, claim: Claim): Deed | undefined {
  const { kind, file = "" } = claim;
  if (kind === "file") return record.files?.get(file);
  if (kind === "checks") {
    const deeds = CHECK_KINDS.flatMap((each) => checkDeed(record, each, claim) ?? []);
    return deeds.find(({ isDone }) => isDone === false) ?? deeds.find(({ isDone }) => !isDone) ?? deeds[0];
  }
  const check = CHECK_KINDS.find((each) => each === kind);
  return check ? checkDeed(record, check, claim) : record.deeds.get(kind);
}

function checkDeed(record: WorkRecord, kind: CheckKind, { isWhole = true, isPartial }: Claim): Deed | undefined {
  const red = record.redChecks?.get(kind);
  if (red === undefined) return record.deeds.get(kind);
  const { run, step, failures } = red;
  const isInDoubt =
    isPartial ||
    // Another command was green, and the claim may be about that one.
    (!isWhole && (record.greenKeys?.get(kind) ?? red.key) !== red.key) ||
    // A subagent may have fixed the failure, in a run that was not recorded.
    (red.wasDelegated && record.subagents === 0) ||
    // A failure that a script prints may be a quotation, if the same code passed among the lost events.
    (red.isUnnamed && record.followsGap);
  return isInDoubt ? { run, step } : { run, step, failures, isDone: false };
}

/** The sorts of calls that could have done what is claimed, or shown the agent that it is so. */
export function sortsThatCould({ kind, isOwn }: Claim): Sort[] {
  if (isCheckClaim(kind)) return kind === "test" ? ["unknown", "remoteRead"] : ["unknown", "remoteRead", "task"];
  const reads: Sort[] = isOwn && kind !== "fetch" ? [] : ["remoteRead", "localRead"];
  // An install or a pull downloads what it writes.
  const writes: Sort[] = kind === "file" ? ["fileWrite", "task"] : kind === "fetch" ? ["fileWrite"] : [];
  return ["unknown", "otherWrite", ...writes, ...reads];
}
