import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { IncidentInfo } from "../../../src/guard/client/incident-api.js";
import { StepLink } from "../../incidents/incident-examples.js";
import { IncidentBadges, isDegradedByIncident } from "../../incidents/incident-looks.js";
import { agentHref, incidentHref } from "../../routing/route.js";
import { ActionRow, RowLink } from "../../ui/action-list.js";
import { Badge, SeverityBadge, StatusBadge } from "../../ui/badge.js";
import { Card } from "../../ui/page.js";
import { ShowMore } from "../../ui/show-more.js";
import { Callout } from "../../ui/states.js";
import { Sentence } from "../../ui/text.js";
import { Time } from "../../ui/time.js";
import { counted } from "../../ui/wording.js";
import { type AgentState, MAX_COUNTED } from "../agent-state.js";
import { type ScoreTrouble, scoreTroubles } from "./score-troubles.js";
import { signalCosts } from "./signal-costs.js";
import { SIGNAL_LABELS, wordSignal } from "./signal-wording.js";

const SHOWN_AT_FIRST = 4;

/** What is wrong now. */
export function Troubles({ state }: { state: AgentState }): JSX.Element | null {
  const { name, incidents, scorecard, settings, undelivered, process } = state;
  const [showsAll, setShowsAll] = useState(false);
  const scores = scoreTroubles(scorecard, settings.healthScorecard);
  const isBlind = !settings.health.enabled;
  if (incidents.length + scores.length + undelivered === 0 && !isBlind) {
    // The header tells of these, and an all-clear would contradict it.
    if (process.state === "failed" || process.state === "suspended") return null;
    if (process.invocation_count + process.open_runs + scorecard.signals.runs === 0)
      return <Callout>There is nothing to judge yet: no run of this agent has ended.</Callout>;
    return (
      <Callout tone="good" icon="check-circle">
        <strong>Nothing is wrong now.</strong> No incident is unresolved, and no score is low.
      </Callout>
    );
  }
  const shown = showsAll ? incidents : incidents.slice(0, SHOWN_AT_FIRST);
  const why = isDegradedByIncident(scorecard) && (
    <span class="agent-detail">Its scores are fine. It is degraded until its incidents are resolved.</span>
  );
  return (
    <Card title="What is wrong now" actions={why} flush>
      <ul class="action-list">
        {shown.map((incident, index) => (
          <UnresolvedIncident key={incident.id} incident={incident} isFirst={index === 0} />
        ))}
        {incidents.length > SHOWN_AT_FIRST && (
          <li class="action-list-more">
            <ShowMore showsAll={showsAll} onChange={setShowsAll}>
              {showsAll ? "Show fewer" : `Show ${counted(incidents.length - shown.length, "more incident")}`}
            </ShowMore>
          </li>
        )}
        {scores.map((trouble) => (
          <LowScore key={trouble.score} state={state} trouble={trouble} />
        ))}
        {undelivered > 0 && (
          <ActionRow
            badge={
              <Badge tone="bad" icon="bell">
                Not sent
              </Badge>
            }
            title={`${undelivered === MAX_COUNTED ? "At least " : ""}${counted(undelivered, "notification")} did not reach a destination`}
            actions={
              <RowLink href={agentHref(name, { tab: "notifications", status: "dead" })}>See dead letters</RowLink>
            }
          />
        )}
        {isBlind && (
          <ActionRow
            badge={
              <Badge tone="warn" icon="ban">
                Off
              </Badge>
            }
            title="No detector runs for this agent"
            actions={<RowLink href={agentHref(name, { tab: "thresholds", open: "anomalies" })}>See settings</RowLink>}
          />
        )}
      </ul>
    </Card>
  );
}

function UnresolvedIncident({ incident, isFirst }: { incident: IncidentInfo; isFirst: boolean }): JSX.Element {
  const { id, agent, title, severity, runs, lastSeen, examples } = incident;
  const latest = examples.at(-1);
  const where = [
    runs > 0 && counted(runs, "run"),
    lastSeen !== undefined && [runs > 0 && " · ", <Time key="seen" value={lastSeen} />],
  ];
  const actions = (
    <>
      {latest && <StepLink agent={agent} example={latest} />}
      <RowLink href={incidentHref(id)} isPrimary={isFirst}>
        Open incident
      </RowLink>
    </>
  );
  const heading = (
    <>
      <Sentence>{title}</Sentence>
      <IncidentBadges incident={incident} hidesOpen />
    </>
  );
  return (
    <ActionRow badge={<SeverityBadge severity={severity} />} title={heading} where={where} actions={actions}>
      {latest && (
        <p class="agent-detail">
          <Sentence>{latest.description}</Sentence>
        </p>
      )}
    </ActionRow>
  );
}

function LowScore({
  state,
  trouble: { score, band, title },
}: {
  state: AgentState;
  trouble: ScoreTrouble;
}): JSX.Element {
  const dearest = signalCosts(state.scorecard.signals, state.settings.healthScorecard).find(
    (cost) => score === "composite" || cost.score === score,
  );
  const badge = band ? <StatusBadge status={band} /> : <Badge icon="arrow-down">Low score</Badge>;
  const failedRuns = <RowLink href={agentHref(state.name, { tab: "runs", show: "failed" })}>See failed runs</RowLink>;
  return (
    <ActionRow badge={badge} title={title} actions={dearest?.signal === "crashRate" && failedRuns}>
      {dearest && (
        <p class="agent-detail">
          Mostly from {SIGNAL_LABELS[dearest.signal].toLowerCase()}:{" "}
          {wordSignal(dearest.signal, state).replace(/^./, (first) => first.toLowerCase())}.
        </p>
      )}
    </ActionRow>
  );
}
