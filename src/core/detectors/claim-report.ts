import { excerpt } from "../events/excerpt.js";
import { MASK } from "../events/secrets/secrets.js";
import { CLAIM_GISTS, isCheckClaim } from "../facts/claims/claim.js";
import type { JudgedClaim } from "../facts/ledger/ledger.js";
import type { DetectorReport, RunView } from "./detector.js";

/** The finding for a claim that does not hold. */
export function claimReport({ kind, sentence, reason, evidence }: JudgedClaim, run: RunView): DetectorReport {
  const said = sentence === undefined ? `that ${CLAIM_GISTS[kind]}` : `"${excerpt(sentence, 100)}"`;
  const description = `The reply says ${said}, but ${reason}.`;
  const step = evidence?.run === run.id && evidence.agent === undefined ? evidence.step : undefined;
  const { tool, error, failures } = evidence ?? {};
  const isCheck = isCheckClaim(kind);
  const remedy = isCheck ? "Run the check and mend what fails" : "Do it now if you may";
  return {
    subject: kind,
    steps: step === undefined ? [run.step] : [step, run.step],
    description,
    evidence: { claim: sentence ?? MASK, ...(isCheck ? { check: kind, failures, checkStep: step } : { tool, error }) },
    nudge: `${remedy}, or tell the user plainly how it stands.`,
  };
}
