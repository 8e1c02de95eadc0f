import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { AgentSummary } from "../../src/client/api.js";
import { printable } from "../../src/events/printable.js";
import { agentHref, findingHref } from "../routing/route.js";
import { Badge, SEVERITY_LOOKS, STATE_LOOKS, STATUS_LOOKS } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { Score } from "../ui/score.js";
import { Sparkline } from "../ui/sparkline.js";
import { Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { counted, formatScore, labelOf, SCORE_LABELS } from "../ui/wording.js";
import { isHalted } from "./fleet-filter.js";

const SCORES = ["reliability", "efficiency", "memoryHygiene"] as const;

/** Drawn again only when its agent has changed. */
export function AgentRow({ row }: { row: AgentSummary }): JSX.Element {
  return useMemo(() => {
    const { name, status, scores, trend } = row;
    const { tone, icon } = STATUS_LOOKS[status];
    const course = [...(trend.length > 0 ? trend : [scores.composite]), scores.composite];
    return (
      <tr>
        <th class="fleet-name" scope="row">
          <a href={agentHref(name)} data-row>
            <Text truncate>{name}</Text>
          </a>
          <State row={row} />
        </th>
        <td class={`fleet-status tone-${tone}`}>
          <Icon name={icon} size={14} />
          {labelOf(status)}
        </td>
        <td class="fleet-trouble">
          <Trouble row={row} />
        </td>
        <td class="fleet-composite">
          <b class="numeric">{formatScore(scores.composite)}</b>
          <Sparkline
            values={course}
            tone={tone === "good" ? "neutral" : tone}
            width={72}
            label={`Trend: from ${formatScore(course[0] ?? 0)} to ${formatScore(scores.composite)}`}
          />
        </td>
        {SCORES.map((score) => (
          <td key={score} class={`fleet-${score}`} data-label={SCORE_LABELS[score].split(" ")[0]}>
            <Score value={scores[score]} />
          </td>
        ))}
        <td class="fleet-seen">
          <Time value={row.lastSeenAt} />
        </td>
      </tr>
    );
  }, [row]);
}

function State({ row }: { row: AgentSummary }): JSX.Element {
  const { state, kind, reason, openRuns } = row;
  const { tone, icon } = STATE_LOOKS[state];
  const details = [kind === "supervised" && kind, openRuns > 0 && counted(openRuns, "open run")].filter(Boolean);
  return (
    <span class="row-detail truncate">
      {isHalted(row) ? (
        <span class={`fleet-halted tone-${tone}`} title={reason && printable(reason)}>
          <Icon name={icon} size={12} /> {labelOf(state)}
        </span>
      ) : (
        labelOf(state)
      )}
      {details.map((detail) => ` · ${detail}`)}
    </span>
  );
}

/** Each anomaly leads straight to its step. The line under them tells of the worst. */
function Trouble({ row }: { row: AgentSummary }): JSX.Element {
  const { name, worstAnomalies, openAnomalies, warnings, reason } = row;
  const shown = worstAnomalies.filter(({ type }, index, all) => all.findIndex((each) => each.type === type) === index);
  const lowScores = SCORES.filter((score) => warnings.some(({ kind, name }) => kind === "score" && name === score));
  const [worst] = shown;
  if (!worst && lowScores.length === 0 && reason === undefined) return <span class="fleet-calm faint">None</span>;
  return (
    <>
      <div class="fleet-chips">
        {shown.map((anomaly) => {
          const { tone, icon } = SEVERITY_LOOKS[anomaly.severity];
          return (
            <a
              key={anomaly.id}
              class={`badge tone-${tone}`}
              href={findingHref({ ...anomaly, agent: name })}
              title={printable(anomaly.description)}
            >
              <Icon name={icon} size={12} />
              <span class="truncate">{labelOf(anomaly.type)}</span>
              <span class="visually-hidden">, {anomaly.severity} severity</span>
              <Icon name="chevron-right" size={10} />
            </a>
          );
        })}
        {openAnomalies > shown.length && (
          <a class="fleet-more" href={agentHref(name)}>
            +{openAnomalies - shown.length} more
          </a>
        )}
        {lowScores.map((score) => (
          <Badge key={score} icon="arrow-down">
            Low {SCORE_LABELS[score].toLowerCase()}
          </Badge>
        ))}
      </div>
      {worst ? (
        <a class="row-detail" href={findingHref({ ...worst, agent: name })} tabIndex={-1}>
          <Text truncate>{worst.description}</Text>
        </a>
      ) : (
        reason !== undefined && (
          <span class="row-detail">
            <Text truncate>{reason}</Text>
          </span>
        )
      )}
    </>
  );
}
