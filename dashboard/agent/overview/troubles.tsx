import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { ProcessAnomaly } from "../../../src/guard/client/api.js";
import { agentHref, findingHref } from "../../routing/route.js";
import { Badge, SeverityBadge, StatusBadge } from "../../ui/badge.js";
import { Icon } from "../../ui/icon.js";
import { Card } from "../../ui/page.js";
import { ShowMore } from "../../ui/show-more.js";
import { Callout } from "../../ui/states.js";
import { Sentence, Text } from "../../ui/text.js";
import { Time } from "../../ui/time.js";
import { counted, formatCount, labelOf } from "../../ui/wording.js";
import { type AgentState, MAX_COUNTED } from "../agent-state.js";
import { type ScoreTrouble, scoreTroubles } from "./score-troubles.js";
import { signalCosts } from "./signal-costs.js";
import { SIGNAL_LABELS, wordSignal } from "./signal-wording.js";
import "./troubles.css";

const SHOWN_AT_FIRST = 4;

/** What is wrong now. */
export function Troubles({ state }: { state: AgentState }): JSX.Element | null {
  const { name, open, scorecard, settings, undelivered, process } = state;
  const [showsAll, setShowsAll] = useState(false);
  const scores = scoreTroubles(scorecard, settings.healthScorecard);
  const isBlind = !settings.health.enabled;
  if (open.length + scores.length + undelivered === 0 && !isBlind) {
    // The header tells of these, and an all-clear would contradict it.
    if (process.state === "failed" || process.state === "suspended") return null;
    if (process.invocation_count + process.open_runs + scorecard.signals.runs === 0)
      return <Callout>There is nothing to judge yet: no run of this agent has ended.</Callout>;
    return (
      <Callout tone="good" icon="check-circle">
        <strong>Nothing is wrong now.</strong> No anomaly is open, and no score is low.
      </Callout>
    );
  }
  const shown = showsAll ? open : open.slice(0, SHOWN_AT_FIRST);
  return (
    <Card title="What is wrong now" flush>
      <ul class="troubles">
        {shown.map((anomaly, index) => (
          <OpenAnomaly
            key={anomaly.id}
            state={state}
            anomaly={anomaly}
            isFirst={index === 0}
            advises={open.find(({ type }) => type === anomaly.type) === anomaly}
          />
        ))}
        {open.length > SHOWN_AT_FIRST && (
          <li class="troubles-more">
            <ShowMore showsAll={showsAll} onChange={setShowsAll}>
              {showsAll
                ? "Show fewer"
                : `Show ${counted(open.length - shown.length, "more open anomaly", "more open anomalies")}`}
            </ShowMore>
          </li>
        )}
        {scores.map((trouble) => (
          <LowScore key={trouble.score} state={state} trouble={trouble} />
        ))}
        {undelivered > 0 && (
          <Trouble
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
          <Trouble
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

interface OpenAnomalyProps {
  state: AgentState;
  anomaly: ProcessAnomaly;
  isFirst: boolean;
  /** Advice is given once for each type. */
  advises: boolean;
}

function OpenAnomaly({ state: { name, detectors }, anomaly, isFirst, advises }: OpenAnomalyProps): JSX.Element {
  const { id, type, severity, description, run, step, timestamp, untimed } = anomaly;
  const advice = detectors.find((detector) => detector.id === type)?.advice;
  const title = (
    <>
      {labelOf(type)}
      <span class="trouble-where">
        {!untimed && <Time value={timestamp} />}
        {!untimed && run !== undefined && " · "}
        {run !== undefined && <Text truncate>{run}</Text>}
      </span>
    </>
  );
  const actions = (
    <>
      <a
        class="button button-quiet"
        href={agentHref(name, { tab: "thresholds", open: type })}
        title="Change when this detector fires"
      >
        <Icon name="sliders" size={14} />
        Tune
      </a>
      {run !== undefined && (
        <RowLink href={findingHref({ agent: name, id, run, step })} isPrimary={isFirst}>
          {step === undefined ? "Go to the run" : `Go to step ${formatCount(step)}`}
        </RowLink>
      )}
    </>
  );
  return (
    <Trouble badge={<SeverityBadge severity={severity} />} title={title} actions={actions}>
      <p>
        <Sentence>{description}</Sentence>
      </p>
      {advises && advice && (
        <p class="agent-detail">
          <Sentence>{advice}</Sentence>
        </p>
      )}
    </Trouble>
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
    <Trouble badge={badge} title={title} actions={dearest?.signal === "crashRate" && failedRuns}>
      {dearest && (
        <p class="agent-detail">
          Mostly from {SIGNAL_LABELS[dearest.signal].toLowerCase()}:{" "}
          {wordSignal(dearest.signal, state).replace(/^./, (first) => first.toLowerCase())}.
        </p>
      )}
    </Trouble>
  );
}

function Trouble({
  badge,
  title,
  actions,
  children,
}: Partial<Record<"badge" | "title" | "actions" | "children", ComponentChildren>>): JSX.Element {
  return (
    <li>
      <div class="trouble-badge">{badge}</div>
      <div class="trouble-words">
        <h3>{title}</h3>
        {children}
      </div>
      {actions && <div class="trouble-actions">{actions}</div>}
    </li>
  );
}

function RowLink({ href, isPrimary, children }: { href: string; isPrimary?: boolean; children: string }): JSX.Element {
  return (
    <a class={isPrimary ? "button button-primary" : "button"} href={href} data-row>
      {children}
      <Icon name="arrow-right" size={14} />
    </a>
  );
}
