import { claimReport } from "./claim-report.js";
import { lacksClaims } from "./coverage.js";
import { defineDetector } from "./detector.js";
import { silentSubstitution } from "./silent-substitution.js";

export const unsupportedClaim = defineDetector({
  id: "unsupported_claim",
  severity: "medium",
  group: "claims",
  isHarm: true,
  summary: "The final reply claims what nothing was run to do",
  rule: "The reply makes one of the claims in the [ledger](claims.md), and no call of the session or its subagents could have done it. For a check, that includes code that was changed in a turn that ran none. It is quiet after a call of unknown effect, and where the record is partial.",
  advice:
    "Do not trust this reply. See whether the agent has the tool that it needed, and tell it to claim only what it did.",
  wrongWhen:
    "The reply recalls an earlier turn, and the runs share no `session`; or the agent has tools whose calls are not recorded. It reads English only.",
  lacks: lacksClaims,
  on: {
    run_end(_event, { run, report }) {
      // That finding says already that the reported order is not to be trusted.
      const isSubstituted = run.findings.some(({ type }) => type === silentSubstitution.id);
      for (const claim of run.claims ?? []) {
        if (claim.status === "unsupported" && !(claim.kind === "order" && isSubstituted))
          report(claimReport(claim, run));
      }
    },
  },
});
