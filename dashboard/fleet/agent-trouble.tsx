import type { JSX } from "preact";
import { printable } from "../../src/core/events/printable.js";
import type { AgentSummary } from "../../src/guard/client/api.js";
import { agentHref, findingHref, incidentHref } from "../routing/route.js";
import { Badge, SEVERITY_LOOKS } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { Sentence } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { SCORE_LABELS } from "../ui/wording.js";
import { SCORES } from "./fleet-filter.js";

/** More would leave too little of each title to read. */
const MAX_CHIPS = 2;

/** A chip for each cause. The line under them tells of the worst alarm, and leads straight to its step. */
export function AgentTrouble({ row }: { row: AgentSummary }): JSX.Element {
  const { name, worstAnomalies, worstIncidents, unresolvedIncidents, warnings, reason } = row;
  const shown = worstIncidents.slice(0, MAX_CHIPS);
  const lowScores = SCORES.filter((score) => warnings.some(({ kind, name }) => kind === "score" && name === score));
  const shownScores = lowScores.slice(0, MAX_CHIPS - shown.length);
  const more = unresolvedIncidents - shown.length + lowScores.length - shownScores.length;
  const [worst] = worstAnomalies;
  if (!worst && lowScores.length === 0 && reason === undefined) return <span class="fleet-calm faint">None</span>;
  return (
    <>
      <div class="fleet-chips">
        {shown.map((incident) => (
          <IncidentChip key={incident.id} incident={incident} />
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
        <a class="row-detail fleet-latest" href={findingHref({ ...worst, agent: name })}>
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

function IncidentChip({ incident }: { incident: AgentSummary["worstIncidents"][number] }): JSX.Element {
  const { id, title, severity, state } = incident;
  const { tone, icon } = SEVERITY_LOOKS[severity];
  return (
    <a
      class={`badge tone-${tone}`}
      href={incidentHref(id)}
      aria-label={`${printable(title)}, ${severity} severity, ${state}`}
    >
      <Icon name={state === "acknowledged" ? "user" : icon} size={12} />
      <Sentence truncate>{title}</Sentence>
      <Icon name="chevron-right" size={10} />
    </a>
  );
}
