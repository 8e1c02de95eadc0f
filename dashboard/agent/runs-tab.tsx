import type { JSX } from "preact";
import { describeFilter } from "../../src/core/events/slice-filter.js";
import type { RunQuery } from "../../src/guard/client/queries.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { setQuery, useRoute } from "../routing/navigation.js";
import { SliceControls } from "../slices/slice-controls.js";
import { NO_SLICE, sliceIn, useSlices } from "../slices/slice-query.js";
import { Button } from "../ui/button.js";
import { CursorPager } from "../ui/cursor-pager.js";
import { Card } from "../ui/page.js";
import { Segmented } from "../ui/segmented.js";
import { EmptyState, Loaded } from "../ui/states.js";
import { counted } from "../ui/wording.js";
import type { AgentState } from "./agent-state.js";
import { NoRuns, RunTable } from "./run-table.js";

const PAGE_SIZE = 50;
const ALL = { value: "", label: "All", query: {} };
const FILTERS: { value: string; label: string; query: RunQuery }[] = [
  ALL,
  { value: "findings", label: "With findings", query: { severity: ["high", "medium", "low"] } },
  { value: "failed", label: "Failed", query: { status: ["error", "stopped"] } },
  { value: "open", label: "Unfinished", query: { status: "open" } },
];

export function RunsTab({ state: { name: agent } }: { state: AgentState }): JSX.Element {
  const { query } = useRoute();
  const filter = FILTERS.find(({ value }) => value === query.get("show")) ?? ALL;
  const cursor = query.get("cursor") || undefined;
  const slice = sliceIn(query);
  const slices = useSlices(agent);
  const question = JSON.stringify([filter.value, slice]);
  const data = useData(
    ["runs", agent, question, cursor],
    () => api().listRuns({ ...filter.query, ...slice, agent, cursor, limit: PAGE_SIZE }),
    { live: { agent } },
  );
  const show = (show: string): void => setQuery({ show, cursor: "" });
  const none =
    filter === ALL && describeFilter(slice) === "" && cursor === undefined ? (
      <NoRuns />
    ) : (
      <EmptyState
        icon="search"
        title="No run matches"
        action={<Button onClick={() => setQuery({ ...NO_SLICE, show: "", cursor: "" })}>Show all runs</Button>}
      />
    );
  return (
    <>
      <div class="filter-bar">
        <Segmented label="Runs to show" options={FILTERS} value={filter.value} onChange={show} />
        <SliceControls slices={slices.value} />
      </div>
      <Card flush>
        <Loaded data={data} rows={8}>
          {({ items, nextCursor }) =>
            items.length === 0 ? (
              none
            ) : (
              <>
                <RunTable runs={items} question={`${question} ${cursor}`} />
                <CursorPager list={`runs ${question} ${agent}`} cursor={cursor} nextCursor={nextCursor}>
                  {counted(items.length, "run")}
                </CursorPager>
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
