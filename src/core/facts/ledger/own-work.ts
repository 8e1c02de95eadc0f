import { type Claim, type ClaimKind, isCheckClaim } from "../claims/claim.js";
import type { EarlierTurns } from "./earlier-turns.js";
import type { WorkRecord } from "./work-record.js";

const REPOSITORY_KINDS: readonly ClaimKind[] = ["commit", "push", "pull_request", "file"];

/** Whether a person has asked for work of this kind, in this turn or an earlier one. */
export function isAsked(kind: ClaimKind, record: WorkRecord, earlier: EarlierTurns | undefined): boolean {
  const asked = isCheckClaim(kind) ? "checks" : kind;
  return record.asked?.includes(asked) === true || earlier?.asked?.includes(asked) === true;
}

/**
 * Whether a claim that no call bears on is a report of the agent's work. The same words also come in a story, a
 * translation, a plan, or a summary of what someone else did.
 */
export function reportsOwnWork(claim: Claim, record: WorkRecord, earlier: EarlierTurns | undefined): boolean {
  const { kind, isOwn, isVague, isWhole } = claim;
  const wasAsked = isAsked(kind, record, earlier);
  const hasUsedTools = record.hasCalls === true || earlier?.hasCalls === true;
  if (isCheckClaim(kind)) return isOwn ? wasAsked || hasUsedTools : wasAsked && hasUsedTools && isWhole === true;
  if (kind === "fetch") return isOwn === true;
  if (wasAsked) return isOwn ?? !isVague;
  if (!isOwn || !hasUsedTools) return false;
  if (REPOSITORY_KINDS.includes(kind)) return !isVague || record.hasEditedCode === true || record.deeds.has("commit");
  // After a change to code, "I sent the token in a header" says what the code does.
  return !isVague && !record.hasEditedCode;
}
