import type { JSX } from "preact";
import type { AgentSummary } from "../../src/guard/client/api.js";
import { setQuery } from "../routing/navigation.js";
import { Button } from "../ui/button.js";
import { SearchField, Select } from "../ui/filters.js";
import { labelOf } from "../ui/wording.js";
import { anomalyTypes, type FleetFilter, isNarrowed, NO_FILTER } from "./fleet-filter.js";

export function FleetControls({ rows, filter }: { rows: readonly AgentSummary[]; filter: FleetFilter }): JSX.Element {
  const state = filter.state.join(",");
  const types = optionsOf([...rows.flatMap(anomalyTypes), filter.anomaly].filter((type) => type !== "any"));
  const states = optionsOf([...rows.map((row) => row.state), state]);
  return (
    <search class="filter-bar filter-bar-short">
      <SearchField label="Search agents" value={filter.q} onInput={(q) => setQuery({ q, page: "" })} />
      <Select
        label="Incident"
        options={[{ value: "", label: "Incident" }, { value: "any", label: "Any incident" }, ...types]}
        value={filter.anomaly}
        onChange={(anomaly) => setQuery({ anomaly, page: "" })}
      />
      <Select
        label="State"
        options={[{ value: "", label: "State" }, ...states]}
        value={state}
        onChange={(state) => setQuery({ state, page: "" })}
      />
      {isNarrowed(filter) && (
        <Button variant="quiet" icon="close" onClick={() => setQuery(NO_FILTER)}>
          Clear filters
        </Button>
      )}
    </search>
  );
}

/** The choice in the URL is always among them, even when no agent has it any more. */
function optionsOf(values: string[]): { value: string; label: string }[] {
  const distinct = [...new Set(values)].filter(Boolean).sort();
  return distinct.map((value) => ({ value, label: labelOf(value.replaceAll(",", " or ")) }));
}
