import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { printable } from "../../src/core/events/printable.js";
import type { AgentSummary } from "../../src/guard/client/api.js";
import { isDegradedByIncident } from "../incidents/incident-looks.js";
import { agentHref } from "../routing/route.js";
import { STATE_LOOKS, STATUS_LOOKS } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { Score } from "../ui/score.js";
import { Sparkline } from "../ui/sparkline.js";
import { Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { counted, formatScore, labelOf, SCORE_LABELS } from "../ui/wording.js";
import { AgentTrouble } from "./agent-trouble.js";
import { isHalted, SCORES } from "./fleet-filter.js";

/** Most trends stay above it, and on the whole scale a fall would look flat. */
const TREND_FLOOR = 0.5;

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
        <td class={`fleet-status fleet-${status} tone-${tone}`}>
          <Icon name={icon} size={14} />
          <span>
            {labelOf(status)}
            {isDegradedByIncident(row) && <span class="row-detail"> by an incident</span>}
          </span>
        </td>
        <td class="fleet-trouble">
          <AgentTrouble row={row} />
        </td>
        <td class="fleet-composite">
          <b class="numeric">{formatScore(scores.composite)}</b>
          <Sparkline
            values={course}
            min={Math.min(TREND_FLOOR, ...course)}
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
  const { state, kind, reason, openRuns, lastSeenAt } = row;
  // One that was only imported, or is only expected, is not known to run at all.
  const isUnseen = kind !== "supervised" && state === "running" && lastSeenAt === undefined;
  const { tone, icon } = STATE_LOOKS[state];
  const isIgnored = state === "suspended" && row.pauseWarning !== undefined;
  const details = [
    isIgnored && "not obeyed",
    kind === "supervised" && kind,
    openRuns > 0 && counted(openRuns, "open run"),
  ].filter(Boolean);
  return (
    <span class="row-detail truncate">
      {isHalted(row) ? (
        <span class={`fleet-halted tone-${tone}`} title={reason && printable(reason)}>
          <Icon name={icon} size={12} /> {labelOf(state)}
        </span>
      ) : isUnseen ? (
        "No live events"
      ) : (
        labelOf(state)
      )}
      {details.map((detail) => ` · ${detail}`)}
    </span>
  );
}
