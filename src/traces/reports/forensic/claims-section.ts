import { CLAIM_GISTS } from "../../../core/facts/claims/claim.js";
import type { ClaimStatus, JudgedClaim } from "../../../core/facts/ledger/ledger.js";
import { badge, type Column, code, type Inline, muted, type Section, type Span, tableOf } from "./document.js";
import type { ReportedRun } from "./reported-run.js";
import { safeName } from "./trace-text.js";

const STATUS_BADGES: Record<ClaimStatus, Span> = {
  supported: badge("supported", "good"),
  contradicted: badge("contradicted", "high"),
  unsupported: badge("unsupported", "medium"),
  unknown: badge("not checked", "neutral"),
};

const COLUMNS: Column[] = [
  { title: "Run" },
  { title: "Claim", layout: "wrap" },
  { title: "In the reply", layout: "wide" },
  { title: "Status" },
  { title: "Why", layout: "wrap" },
  { title: "Evidence" },
];

export function claimsSection(runs: readonly ReportedRun[]): Section {
  const rows = runs.flatMap((run) =>
    (run.record.claims ?? []).map((claim): Inline[] => [
      run.link,
      [CLAIM_GISTS[claim.kind]],
      run.text.prose(claim.sentence),
      [STATUS_BADGES[claim.status]],
      [claim.reason],
      evidenceOf(claim, run, runs),
    ]),
  );
  return { title: "Claims", blocks: tableOf(COLUMNS, rows) };
}

/** The evidence may be in an earlier run of the session, which the report need not hold. */
function evidenceOf({ evidence }: JudgedClaim, claimant: ReportedRun, runs: readonly ReportedRun[]): Inline {
  if (evidence === undefined) return [];
  const { agent = claimant.record.agent, run, step } = evidence;
  const holder =
    runs.find(
      ({ record }) => record.run === run && record.agent === agent && record.source === claimant.record.source,
    ) ?? runs.find(({ record }) => record.run === run && record.agent === agent);
  return holder ? [holder.place(step)] : [muted(`step ${step} of `), code(safeName(run))];
}
