import type { JSX } from "preact";
import { printable } from "../../src/core/events/printable.js";
import type { AgentSummary } from "../../src/guard/client/api.js";
import { agentHref, findingHref } from "../routing/route.js";
import { Badge, SEVERITY_LOOKS } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { Sentence } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { labelOf, SCORE_LABELS } from "../ui/wording.js";
import { SCORES } from "./fleet-filter.js";

/** More would wrap, and rows of uneven height are slow to scan. */
const MAX_CHIPS = 3;

/** Each anomaly leads straight to its step. The line under them tells of the worst. */
export function AgentTrouble({ row }: { row: AgentSummary }): JSX.Element {
  const { name, worstAnomalies, openAnomalies, warnings, reason } = row;
  const anomalies = worstAnomalies.filter(
    ({ type }, index, all) => all.findIndex((each) => each.type === type) === index,
  );
  const lowScores = SCORES.filter((score) => warnings.some(({ kind, name }) => kind === "score" && name === score));
  const shownScores = lowScores.slice(0, MAX_CHIPS - anomalies.length);
  const more = openAnomalies - anomalies.length + lowScores.length - shownScores.length;
  const [worst] = anomalies;
  if (!worst && lowScores.length === 0 && reason === undefined) return <span class="fleet-calm faint">None</span>;
  return (
    <>
      <div class="fleet-chips">
        {anomalies.map((anomaly) => (
          <AnomalyChip key={anomaly.id} agent={name} anomaly={anomaly} />
        ))}
        {shownScores.map((score) => (
          <Badge key={score} icon="arrow-down">
            Low {SCORE_LABELS[score].toLowerCase()}
          </Badge>
        ))}
        {more > 0 && (
          <a class="fleet-more" href={agentHref(name)}>
            +{more} more
          </a>
        )}
      </div>
      {worst && (
        <a class="row-detail fleet-latest" href={findingHref({ ...worst, agent: name })} tabIndex={-1}>
          {worst.time !== undefined && <Time value={worst.time} />}
          <Sentence truncate>{worst.description}</Sentence>
        </a>
      )}
      {!worst && reason !== undefined && (
        <span class="row-detail">
          <Sentence truncate>{reason}</Sentence>
        </span>
      )}
    </>
  );
}

function AnomalyChip({
  agent,
  anomaly,
}: {
  agent: string;
  anomaly: AgentSummary["worstAnomalies"][number];
}): JSX.Element {
  const { tone, icon } = SEVERITY_LOOKS[anomaly.severity];
  return (
    <a
      class={`badge tone-${tone}`}
      href={findingHref({ ...anomaly, agent })}
      aria-label={`${labelOf(anomaly.type)}, ${anomaly.severity} severity`}
      title={printable(anomaly.description)}
    >
      <Icon name={icon} size={12} />
      <span class="truncate">{labelOf(anomaly.type)}</span>

      <Icon name="chevron-right" size={10} />
    </a>
  );
}
