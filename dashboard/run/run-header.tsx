import type { JSX } from "preact";
import { formatCost } from "../../src/core/events/cost.js";
import { formatElapsed } from "../../src/traces/reports/quantities.js";
import { agentHref, fleetHref, runHref } from "../routing/route.js";
import { Badge } from "../ui/badge.js";
import { PageHeader } from "../ui/page.js";
import { Time } from "../ui/time.js";
import { counted, formatCount } from "../ui/wording.js";
import { ReportButtons } from "./report-buttons.js";
import { OutcomeBadge, VERDICT_TONES } from "./run-badges.js";
import type { RunSummary } from "./run-loader.js";
import { strongestVerdict, wordVerdict } from "./run-looks.js";

export function RunHeader({ agent, run, summary }: { agent: string; run: string; summary?: RunSummary }): JSX.Element {
  const crumbs = [
    { label: "Fleet", href: fleetHref() },
    { label: agent, href: agentHref(agent) },
  ];
  if (summary === undefined) return <PageHeader title={run} crumbs={crumbs} />;
  const { parent, parentAgent, imported, willRetry, startedAt, endedAt, toolCalls, failedToolCalls, tokens, costUsd } =
    summary;
  if (parent !== undefined)
    crumbs.push({ label: parent, href: runHref(parentAgent ?? agent, parent, { subagent: run }) });
  const elapsed = summary.untimed ? 0 : Date.parse(endedAt ?? "") - Date.parse(startedAt);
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
      <ul class="run-totals numeric">
        <li>{summary.untimed ? "No times recorded" : ["Started ", <Time key="started" value={startedAt} />]}</li>
        {elapsed > 0 && <li>Took {formatElapsed(elapsed)}</li>}
        <li>
          {counted(toolCalls, "tool call")}
          {failedToolCalls > 0 && `, ${formatCount(failedToolCalls)} failed`}
        </li>
        {tokens > 0 && <li>{counted(tokens, "token")}</li>}
        {costUsd !== undefined ? <li>{formatCost(summary)}</li> : tokens > 0 && <li>cost unknown</li>}
      </ul>
    </PageHeader>
  );
}
