import type { JSX } from "preact";
import { printable } from "../../src/core/events/printable.js";
import { setQuery } from "../routing/navigation.js";
import { toggled } from "../routing/route.js";
import { SliceControls } from "../slices/slice-controls.js";
import { useSlices } from "../slices/slice-query.js";
import { AgentField } from "../ui/agent-field.js";
import { SEVERITY_LOOKS } from "../ui/badge.js";
import { Button } from "../ui/button.js";
import { Select } from "../ui/filters.js";
import { Icon } from "../ui/icon.js";
import { Segmented } from "../ui/segmented.js";
import { labelOf } from "../ui/wording.js";
import { momentOf } from "./finding-counts.js";
import { type FindingsFilter, isNarrowed, NO_FILTER, SEVERITIES } from "./findings-filter.js";

const RANGES = ["1h", "24h", "7d", "30d", ""];
const SPAN = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

export function FindingsControls({ filter, types }: { filter: FindingsFilter; types: string[] }): JSX.Element {
  const { severity, since = "", until } = filter;
  const slices = useSlices(filter.agent);
  const type = filter.type.join(",");
  const isPreset = until === undefined && RANGES.includes(since);
  return (
    <search class="filter-bar filter-bar-short">
      <AgentField agent={filter.agent ?? ""} />
      <Select
        label="Type"
        options={[...new Set(["", ...types.toSorted(), type])].map((value) => ({
          value,
          label: labelOf(value.replaceAll(",", " or ")) || "All types",
        }))}
        value={type}
        onChange={(type) => setQuery({ type, cursor: "" })}
      />
      <Segmented
        label="Severity"
        options={SEVERITIES.map((value) => ({
          value,
          label: (
            <span class={`findings-severity tone-${SEVERITY_LOOKS[value].tone}`}>
              <Icon name={SEVERITY_LOOKS[value].icon} size={12} /> {labelOf(value)}
            </span>
          ),
        }))}
        value={severity}
        onChange={(value) => setQuery({ severity: toggled(severity, value), cursor: "" })}
      />
      <SliceControls slices={slices.value} />
      {isNarrowed(filter) && (
        <Button variant="quiet" icon="close" onClick={() => setQuery(NO_FILTER)}>
          Clear filters
        </Button>
      )}
      <div class="cluster filter-bar-end">
        {!isPreset && <span class="badge tone-accent">{spanLabel(filter)}</span>}
        <Segmented
          label="Time"
          options={RANGES.map((value) => ({ value, label: value || "All" }))}
          value={isPreset ? since : []}
          onChange={(since) => setQuery({ since, until: "", cursor: "" })}
        />
      </div>
    </search>
  );
}

function spanLabel({ since, until }: FindingsFilter): string {
  const [start, end] = [since, until].map((given) => momentOf(given, Date.now()));
  if (start !== undefined && end !== undefined) return SPAN.formatRange(start, end);
  const [from, to] = [since, until].map((given) => {
    const time = momentOf(given, Date.now());
    return time === undefined ? given && printable(given.slice(0, 24)) : SPAN.format(time);
  });
  return from === undefined ? `Until ${to}` : `${from} – ${to ?? "now"}`;
}
