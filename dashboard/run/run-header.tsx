import type { JSX } from "preact";
import { agentHref, fleetHref, runHref, sessionHref } from "../routing/route.js";
import { Badge } from "../ui/badge.js";
import { PageHeader } from "../ui/page.js";
import { Text } from "../ui/text.js";
import { ReportButtons } from "./report-buttons.js";
import { OutcomeBadge, VERDICT_TONES } from "./run-badges.js";
import type { RunSummary } from "./run-loader.js";
import { strongestVerdict, wordVerdict } from "./run-looks.js";
import { RunTotals } from "./run-totals.js";

export function RunHeader({ agent, run, summary }: { agent: string; run: string; summary?: RunSummary }): JSX.Element {
  const crumbs = [
    { label: "Fleet", href: fleetHref() },
    { label: agent, href: agentHref(agent) },
  ];
  if (summary === undefined) return <PageHeader title={run} crumbs={crumbs} />;
  const { parent, parentAgent, imported, willRetry, session } = summary;
  if (parent !== undefined)
    crumbs.push({ label: parent, href: runHref(parentAgent ?? agent, parent, { subagent: run }) });
  const objection = wordVerdict(summary);
  const badges = (
    <>
      <OutcomeBadge run={summary} />
      {objection && (
        <Badge tone={VERDICT_TONES[strongestVerdict(summary)]} icon="shield" title="The guard's strongest verdict">
          {objection}
        </Badge>
      )}
      {willRetry && <Badge icon="refresh">Will retry</Badge>}
      {summary.incomplete && (
        <Badge tone="warn" title="Events were lost, and nothing was judged across the gap">
          Incomplete
        </Badge>
      )}
      {imported && <Badge>Imported</Badge>}
    </>
  );
  return (
    <PageHeader title={run} crumbs={crumbs} badges={badges} actions={<ReportButtons agent={agent} run={run} />}>
      <RunTotals run={summary}>
        {session !== undefined && (
          <li>
            <a href={sessionHref(agent, session)}>
              Session <Text>{session}</Text>
            </a>
          </li>
        )}
      </RunTotals>
    </PageHeader>
  );
}
