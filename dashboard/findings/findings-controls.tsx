import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { printable } from "../../src/core/events/printable.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { setQuery } from "../routing/navigation.js";
import { toggled } from "../routing/route.js";
import { SEVERITY_LOOKS } from "../ui/badge.js";
import { Button } from "../ui/button.js";
import { SearchField, Select } from "../ui/filters.js";
import { Icon } from "../ui/icon.js";
import { Segmented } from "../ui/segmented.js";
import { labelOf } from "../ui/wording.js";
import { momentOf } from "./finding-counts.js";
import { type FindingsFilter, isNarrowed, NO_FILTER, SEVERITIES } from "./findings-filter.js";

const RANGES = ["1h", "24h", "7d", "30d", ""];
const MAX_SUGGESTIONS = 50;
const SPAN = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

export function FindingsControls({ filter, types }: { filter: FindingsFilter; types: string[] }): JSX.Element {
  const { severity, since = "", until } = filter;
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

/** The API takes a whole name, so the filter waits for one of the fleet's names, or for Enter. */
function AgentField({ agent }: { agent: string }): JSX.Element {
  const [typed, setTyped] = useState(agent);
  const [isUsed, setUsed] = useState(false);
  useLayoutEffect(() => setTyped(agent), [agent]);
  const { value: names = [] } = useData(["agent-names", isUsed], async () =>
    isUsed ? (await api().listAgents()).agents.map(({ name }) => name) : [],
  );
  const choose = (agent: string): void => setQuery({ agent, cursor: "" });
  const onInput = (text: string): void => {
    setTyped(text);
    if (text === "" || names.includes(text)) choose(text);
  };
  const suggested = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase())).slice(0, MAX_SUGGESTIONS);
  return (
    <>
      <SearchField
        label="Filter by agent"
        list="agent-names"
        value={typed}
        onInput={onInput}
        onChange={choose}
        onFocus={() => setUsed(true)}
      />
      <datalist id="agent-names">
        {suggested.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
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
