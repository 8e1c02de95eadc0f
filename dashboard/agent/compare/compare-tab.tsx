import type { JSX } from "preact";
import type { AgentSlices } from "../../../src/guard/client/slice-api.js";
import { api } from "../../data/session.js";
import { useData } from "../../data/use-data.js";
import { setQuery, useRoute } from "../../routing/navigation.js";
import { SliceControls } from "../../slices/slice-controls.js";
import { sliceIn, useSlices } from "../../slices/slice-query.js";
import { ValueField } from "../../slices/value-field.js";
import { Button } from "../../ui/button.js";
import { Select } from "../../ui/filters.js";
import { Icon } from "../../ui/icon.js";
import { Segmented } from "../../ui/segmented.js";
import { Loaded } from "../../ui/states.js";
import type { AgentState } from "../agent-state.js";
import { ComparisonResult } from "./comparison-result.js";
import { PERIODS, queryOf, type Sides, sidesIn } from "./sides.js";
import "./compare.css";

const KINDS = [
  { value: "version", label: "Versions" },
  { value: "period", label: "Periods" },
];

export function CompareTab({ state: { name } }: { state: AgentState }): JSX.Element {
  return (
    <Loaded data={useSlices(name)} rows={8}>
      {(slices) => slices && <Compared agent={name} slices={slices} />}
    </Loaded>
  );
}

function Compared({ agent, slices }: { agent: string; slices: AgentSlices }): JSX.Element {
  const { query } = useRoute();
  const sides = sidesIn(query, slices);
  const { version: _version, ...shared } = sliceIn(query);
  // It is not live, because a test that is repeated with every run would sooner or later raise a false alarm.
  const data = useData(["comparison", agent, sides, shared], () =>
    api().compareRuns(agent, { ...shared, ...queryOf(sides) }),
  );
  return (
    <>
      <div class="filter-bar">
        {slices.version.values.length > 1 && (
          <Segmented label="Compare" options={KINDS} value={sides.by} onChange={(by) => setQuery({ by })} />
        )}
        {sides.by === "version" ? <Versions sides={sides} slices={slices} /> : <Periods sides={sides} />}
        <div class="cluster filter-bar-end">
          <SliceControls slices={slices} fields={["environment", "user", "model"]} />
          <Button icon="refresh" variant="quiet" onClick={data.reload}>
            Refresh
          </Button>
        </div>
      </div>
      <Loaded data={data} rows={8}>
        {(comparison) => <ComparisonResult comparison={comparison} />}
      </Loaded>
    </>
  );
}

function Versions({ sides, slices }: { sides: Sides & { by: "version" }; slices: AgentSlices }): JSX.Element {
  const { before, after } = sides;
  const listed = { values: slices.version.values.map(({ value }) => value), truncated: slices.version.truncated };
  // To choose the other side's version swaps the two.
  const setBefore = (chosen: string): void => setQuery({ before: chosen, after: chosen === after ? before : after });
  const setAfter = (chosen: string): void => setQuery({ before: chosen === before ? after : before, after: chosen });
  return (
    <div class="cluster compare-sides">
      <span class="muted">Before</span>
      <ValueField label="Version before" {...listed} value={before} onChange={setBefore} />
      <Icon name="arrow-right" size={14} />
      <span class="muted">After</span>
      <ValueField label="Version after" {...listed} value={after} onChange={setAfter} />
    </div>
  );
}

function Periods({ sides: { period, at } }: { sides: Sides & { by: "period" } }): JSX.Element {
  const options = PERIODS.map((value) => ({
    value,
    label: at === undefined ? `The last ${value} against the ${value} before` : `${value} before and after`,
  }));
  const local = at && new Date(Date.parse(at) - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  return (
    <div class="cluster compare-sides">
      <Select label="Period" options={options} value={period} onChange={(period) => setQuery({ period })} />
      <label class="cluster muted">
        {at === undefined ? "or around a change at" : "a change at"}
        <input
          class="input"
          type="datetime-local"
          value={local}
          onChange={({ currentTarget: { value } }) => setQuery({ at: new Date(value).toJSON() ?? "" })}
        />
      </label>
    </div>
  );
}
