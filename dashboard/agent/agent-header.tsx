import type { JSX } from "preact";
import { useSession } from "../data/session.js";
import { fleetHref } from "../routing/route.js";
import { Badge, STATE_LOOKS, StateBadge, StatusBadge } from "../ui/badge.js";
import { PageHeader } from "../ui/page.js";
import { Callout } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { counted, labelOf } from "../ui/wording.js";
import { PauseButton, PauseWarning, ReviewButton } from "./agent-actions.js";
import type { AgentState } from "./agent-state.js";
import { READ_ONLY } from "./write-button.js";

export const CRUMBS = [{ label: "Fleet", href: fleetHref() }];

export function AgentHeader({ state, onChanged }: { state: AgentState; onChanged(): void }): JSX.Element {
  const { name, process, scorecard, incidents } = state;
  const { canWrite } = useSession();
  // One that was only imported, or is only expected, is not known to run at all.
  const isUnseen = process.kind !== "supervised" && process.last_seen_at === undefined;
  const badges = (
    <>
      <StatusBadge status={scorecard.status} />
      {incidents[0] && (
        <Badge tone={incidents[0].severity === "high" ? "bad" : "warn"} icon="flag">
          {counted(incidents.length, "unresolved incident")}
        </Badge>
      )}
      {isUnseen && process.state === "running" ? (
        <Badge icon="circle">No live events</Badge>
      ) : (
        <StateBadge state={process.state} />
      )}
      {scorecard.needsReview && <Badge title="It has been critical since it was last reviewed.">Needs review</Badge>}
    </>
  );
  const actions = (
    <>
      {!canWrite && (
        <Badge icon="lock" title={READ_ONLY}>
          Needs the admin token
        </Badge>
      )}
      {scorecard.needsReview && <ReviewButton state={state} onChanged={onChanged} />}
      <PauseButton state={state} onChanged={onChanged} />
    </>
  );
  const counts = [
    counted(process.invocation_count, "finished run"),
    process.open_runs > 0 && counted(process.open_runs, "open run"),
    process.queue_size > 0 && counted(process.queue_size, "queued trigger"),
    !!process.dead_letters && counted(process.dead_letters, "refused trigger"),
  ];
  const { runs } = scorecard.signals;
  const origin = runs > 0 ? `Imported · scored on ${counted(runs, "past run")}` : "Imported or expected";
  const reason = process.state === "failed" ? process.failed_reason : process.suspended_reason;
  return (
    <>
      <PageHeader title={name} crumbs={CRUMBS} badges={badges} actions={actions}>
        {isUnseen ? origin : [labelOf(process.kind), ...counts].filter(Boolean).join(" · ")}
        {process.last_seen_at !== undefined && [" · last seen ", <Time key="seen" value={process.last_seen_at} />]}
      </PageHeader>
      {(process.state === "suspended" || process.state === "failed") && (
        <Callout {...STATE_LOOKS[process.state]}>
          <strong>
            {process.state === "failed" ? "The process has failed" : "Suspended until someone resumes it"}.
          </strong>{" "}
          {reason !== undefined && ["Reason: ", <Sentence key="reason">{reason}</Sentence>]}
        </Callout>
      )}
      {process.state === "suspended" && process.pause_warning && <PauseWarning warning={process.pause_warning} />}
    </>
  );
}
