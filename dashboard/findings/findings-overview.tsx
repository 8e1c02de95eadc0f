import type { JSX } from "preact";
import { formatDuration } from "../../src/core/events/duration.js";
import { printable } from "../../src/core/events/printable.js";
import { hrefWith, navigate, setQuery } from "../routing/navigation.js";
import { toggled } from "../routing/route.js";
import { SEVERITY_LOOKS } from "../ui/badge.js";
import { Chart } from "../ui/chart.js";
import { Card } from "../ui/page.js";
import { counted, formatCount, labelOf } from "../ui/wording.js";
import type { FindingCounts } from "./finding-counts.js";
import { type FindingsFilter, SEVERITIES } from "./findings-filter.js";

interface OverviewProps {
  counts: FindingCounts;
  filter: FindingsFilter;
}

export function FindingsOverview({ counts, filter }: OverviewProps): JSX.Element {
  const { times, bucketMs, bySeverity, total } = counts;
  const levels = filter.severity.length > 0 ? filter.severity : SEVERITIES;
  const sumOf = (values: number[]): number => values.reduce((sum, value) => sum + value, 0);
  const title = counted(total, "finding");
  const legend = levels.map((level) => (
    <span key={level} class={`findings-key tone-${SEVERITY_LOOKS[level].tone}`}>
      <b class="numeric">{formatCount(sumOf(bySeverity[level]))}</b> {level}
    </span>
  ));
  const zoomTo = (index: number): void => {
    const start = times[index] ?? 0;
    navigate(
      hrefWith({ since: new Date(start).toISOString(), until: new Date(start + bucketMs).toISOString(), cursor: "" }),
    );
  };
  return (
    <div class="findings-overview">
      <Card title={title} actions={legend}>
        <Chart
          kind="bars"
          label={`${title} over time, in bars of ${formatDuration(bucketMs / 1000)}`}
          height={188}
          legend={false}
          times={times}
          series={levels.map((level) => ({
            label: labelOf(level),
            values: bySeverity[level],
            color: `--${SEVERITY_LOOKS[level].tone}-solid`,
          }))}
          format={formatCount}
          onPick={times.length > 1 ? zoomTo : undefined}
        />
      </Card>
      <TypeRanking counts={counts} filter={filter} />
    </div>
  );
}

function TypeRanking({ counts, filter }: OverviewProps): JSX.Element {
  const ranked = Object.entries(counts.byType).sort(([, one], [, other]) => other.count - one.count);
  const most = ranked[0]?.[1].count ?? 1;
  return (
    <Card
      title="By type"
      actions={filter.severity.length > 0 && <span class="row-detail">of every severity</span>}
      flush
    >
      <ul class="type-ranking">
        {ranked.map(([type, { count, description }]) => (
          <li key={type}>
            <button
              type="button"
              aria-pressed={filter.type.includes(type)}
              title={printable(description)}
              onClick={() => setQuery({ type: toggled(filter.type, type), cursor: "" })}
            >
              <span class="truncate">{labelOf(type)}</span>{" "}
              <span class="type-ranking-bar">
                <span style={{ width: `${(100 * count) / most}%` }} />
              </span>
              <span class="numeric">{formatCount(count)}</span>
            </button>
          </li>
        ))}
      </ul>
    </Card>
  );
}
