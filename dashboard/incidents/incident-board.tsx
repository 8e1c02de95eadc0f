import type { JSX } from "preact";
import type { IncidentState } from "../../src/core/engine/incidents/incident.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { hrefWith, setQuery, useRoute } from "../routing/navigation.js";
import { AgentField } from "../ui/agent-field.js";
import { Button } from "../ui/button.js";
import { CursorPager } from "../ui/cursor-pager.js";
import { Card } from "../ui/page.js";
import { Segmented } from "../ui/segmented.js";
import { EmptyState, Loaded } from "../ui/states.js";
import { counted, labelOf } from "../ui/wording.js";
import { UNRESOLVED } from "./incident-looks.js";
import { IncidentTable } from "./incident-table.js";
import { SilenceButton } from "./silence-button.js";
import { Silences } from "./silences.js";
import "./incidents.css";

const STATES: readonly IncidentState[] = [...UNRESOLVED, "resolved"];
const PAGE_SIZE = 50;
const RECENTLY_RESOLVED = 5;

/** The incidents and silences of one agent, or else of the fleet, with a field to choose an agent. */
export function IncidentBoard({ agent: own }: { agent?: string }): JSX.Element {
  const { query } = useRoute();
  const agent = own ?? (query.get("agent") || undefined);
  const state = STATES.find((each) => each === query.get("state"));
  const cursor = query.get("cursor") || undefined;
  const list = JSON.stringify(["incidents", agent, state]);
  const data = useData(
    [list, cursor],
    async () => {
      const [page, resolved] = await Promise.all([
        api().listIncidents({ agent, state: state ?? UNRESOLVED, cursor, limit: PAGE_SIZE }),
        (state ?? cursor) ? undefined : api().listIncidents({ agent, state: "resolved", limit: RECENTLY_RESOLVED }),
      ]);
      return { ...page, resolved: resolved?.items ?? [] };
    },
    { live: agent === undefined || { agent } },
  );
  const isFiltered = (state ?? cursor) !== undefined || agent !== own;
  const resolved = data.value?.resolved ?? [];
  return (
    <>
      <search class="filter-bar">
        {own === undefined && <AgentField agent={agent ?? ""} />}
        <Segmented
          label="State"
          options={["", ...STATES].map((value) => ({ value, label: labelOf(value) || "All" }))}
          value={state ?? ""}
          onChange={(state) => setQuery({ state, cursor: "" })}
        />
        <div class="filter-bar-end">
          <SilenceButton scope={{ agent }} />
        </div>
      </search>
      <Card title={labelOf(state ?? "unresolved")} flush>
        <Loaded data={data} rows={6}>
          {({ items, nextCursor }) =>
            items.length === 0 ? (
              <NoIncidents isFiltered={isFiltered} />
            ) : (
              <>
                <IncidentTable label="Incidents" incidents={items} question={`${list} ${cursor}`} />
                <CursorPager list={list} cursor={cursor} nextCursor={nextCursor}>
                  {counted(items.length, "incident")}
                </CursorPager>
              </>
            )
          }
        </Loaded>
      </Card>
      <Silences agent={agent} />
      {resolved.length > 0 && (
        <Card title="Resolved" flush actions={<a href={hrefWith({ state: "resolved" })}>All resolved</a>}>
          <IncidentTable label="Resolved incidents" incidents={resolved} question={list} />
        </Card>
      )}
    </>
  );
}

function NoIncidents({ isFiltered }: { isFiltered: boolean }): JSX.Element {
  const showAll = <Button onClick={() => setQuery({ state: "", agent: "", cursor: "" })}>Clear filters</Button>;
  return isFiltered ? (
    <EmptyState icon="search" title="No incident matches" action={showAll} />
  ) : (
    <EmptyState icon="check-circle" tone="good" title="No incident is unresolved">
      The first alarm of a new cause opens one, and it shows here at once.
    </EmptyState>
  );
}
