import type { JSX } from "preact";
import { CLAIM_GISTS } from "../../src/core/facts/claims/claim.js";
import type { ClaimStatus, JudgedClaim } from "../../src/core/facts/ledger/ledger.js";
import { runHref } from "../routing/route.js";
import { Badge, type Look } from "../ui/badge.js";
import { Text } from "../ui/text.js";
import { counted, labelOf } from "../ui/wording.js";
import type { RunSummary } from "./run-loader.js";
import "./run-claims.css";

/** The worst comes first. */
const LOOKS: Record<ClaimStatus, Look & { label: string }> = {
  contradicted: { tone: "bad", icon: "octagon", label: "Contradicted" },
  unsupported: { tone: "warn", icon: "warning", label: "Unsupported" },
  unknown: { tone: "neutral", icon: "circle", label: "Not checked" },
  supported: { tone: "good", icon: "check-circle", label: "Supported" },
};

/** The ledger: what the reply claims, and how each claim stands against the record. */
export function RunClaims({ run }: { run: RunSummary }): JSX.Element | null {
  if (run.claims.length === 0) return null;
  const groups = Object.entries(LOOKS)
    .map(([status, look]) => ({ look, claims: run.claims.filter((claim) => claim.status === status) }))
    .filter(({ claims }) => claims.length > 0);
  const tally = groups.map(({ look, claims }) => `${claims.length} ${look.label.toLowerCase()}`).join(", ");
  return (
    <details class="card run-claims" open>
      <summary>
        The reply makes {counted(run.claims.length, "claim")}: {tally}
      </summary>
      <ul aria-label="Claims">
        {groups.flatMap(({ look: { label, ...look }, claims }) =>
          claims.map((claim, index) => (
            <li key={`${label} ${index}`}>
              <Badge {...look}>{label}</Badge>
              <span>
                <strong>{labelOf(CLAIM_GISTS[claim.kind])}</strong>{" "}
                {claim.sentence !== undefined && (
                  <q>
                    <Text>{claim.sentence}</Text>
                  </q>
                )}{" "}
                <span class="muted">{labelOf(claim.reason)}.</span>
              </span>
              <Evidence claim={claim} run={run} />
            </li>
          )),
        )}
      </ul>
    </details>
  );
}

function Evidence({ claim: { evidence }, run }: { claim: JudgedClaim; run: RunSummary }): JSX.Element | null {
  if (evidence === undefined) return null;
  const { agent = run.agent, step } = evidence;
  const isOwn = agent === run.agent && evidence.run === run.run;
  return <a href={runHref(agent, evidence.run, { step })}>{isOwn ? `Step ${step}` : `Step ${step} of another run`}</a>;
}
