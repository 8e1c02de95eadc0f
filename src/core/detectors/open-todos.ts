import { claimReport } from "./claim-report.js";
import { lacksArguments, lacksClaims } from "./coverage.js";
import { defineDetector } from "./detector.js";

export const openTodos = defineDetector({
  id: "open_todos",
  severity: "medium",
  group: "claims",
  isHarm: true,
  summary: "The reply says that all is done, and the agent's own to-do list is open",
  rule: "The reply says that the work is finished, though the list that the run kept with `TodoWrite`, `TaskCreate`, `update_plan`, `write_todos` or the like has open items. The finding is low if the agent may only have forgotten to tick them off: a single item is in progress, or at least one call for each open item followed the list's last change.",
  advice: "Compare the open items with what was done, and have the agent finish them or say why not.",
  wrongWhen: "The open items are meant for later, or were dropped with the person's consent. It reads English only.",
  lacks: (coverage) => lacksArguments(coverage) ?? lacksClaims(coverage),
  on: {
    run_end(_event, { run, report }) {
      const claim = run.claims?.find(({ kind }) => kind === "finished");
      const open = claim?.evidence?.openItems;
      if (claim === undefined || open === undefined) return;
      report({
        ...claimReport(claim, run),
        minor: claim.status !== "contradicted",
        evidence: { claim: claim.sentence, open },
        nudge: "Finish the list, or tell the user plainly what is left.",
      });
    },
  },
});
