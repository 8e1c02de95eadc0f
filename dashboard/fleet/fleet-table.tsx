import type { JSX } from "preact";
import type { AgentSummary } from "../../src/guard/client/api.js";
import { hrefWith, setQuery } from "../routing/navigation.js";
import { Button } from "../ui/button.js";
import { Icon } from "../ui/icon.js";
import { Card } from "../ui/page.js";
import { Pager, RowList } from "../ui/row-list.js";
import { EmptyState } from "../ui/states.js";
import { counted, formatCount, SCORE_LABELS } from "../ui/wording.js";
import { AgentRow } from "./agent-row.js";
import { applyFilter, type FleetFilter, NO_FILTER } from "./fleet-filter.js";
import "./fleet-table.css";

/** The page draws no more than this, however large the fleet. Search and order still cover all of it. */
const PAGE_SIZE = 50;

interface FleetTableProps {
  rows: readonly AgentSummary[];
  filter: FleetFilter;
  /** From 1. Any other number is taken for the nearest page. */
  page: number;
}

export function FleetTable({ rows, filter, page: asked }: FleetTableProps): JSX.Element {
  const kept = applyFilter(rows, filter);
  if (kept.length === 0) {
    return (
      <Card flush>
        <EmptyState
          icon="search"
          title="No agent matches"
          action={<Button onClick={() => setQuery(NO_FILTER)}>Show all agents</Button>}
        >
          The filters leave out the fleet's {counted(rows.length, "agent")}.
        </EmptyState>
      </Card>
    );
  }
  const pages = Math.ceil(kept.length / PAGE_SIZE);
  const page = Math.min(Math.max(1, Math.floor(asked) || 1), pages);
  const first = (page - 1) * PAGE_SIZE;
  const shown = kept.slice(first, first + PAGE_SIZE);
  const { sort } = filter;
  const head = (
    <>
      <SortHeader column="name" label="Agent" sort={sort} />
      <th class="fleet-status">Status</th>
      <th class="fleet-trouble">Incidents and warnings</th>
      <SortHeader column="composite" label={SCORE_LABELS.composite} sort={sort} />
      <SortHeader column="reliability" label={SCORE_LABELS.reliability} sort={sort} />
      <SortHeader column="efficiency" label={SCORE_LABELS.efficiency} sort={sort} />
      <SortHeader column="memoryHygiene" label="Memory" sort={sort} />
      <SortHeader column="seen" label="Last seen" sort={sort} />
    </>
  );
  return (
    <Card flush>
      <RowList label="Agents" class="fleet-table" head={head} rows={shown} question={JSON.stringify([filter, page])}>
        {(row) => <AgentRow key={row.name} row={row} />}
      </RowList>
      <Pager
        back={{ label: "Previous", href: page > 1 ? hrefWith({ page: page > 2 ? page - 1 : "" }) : undefined }}
        on={{ label: "Next", href: page < pages ? hrefWith({ page: page + 1 }) : undefined }}
      >
        {pages > 1 && `${formatCount(first + 1)}–${formatCount(first + shown.length)} of `}
        {counted(kept.length, "agent")}
        {sort === "" && ", worst first"}
      </Pager>
    </Card>
  );
}

/** A click sorts by the column, a second turns it round, and a third goes back to worst first. */
function SortHeader({ column, label, sort }: { column: string; label: string; sort: string }): JSX.Element {
  const turns = ["", column, `-${column}`];
  const turn = Math.max(0, turns.indexOf(sort));
  return (
    <th class={`fleet-${column}`} aria-sort={([undefined, "ascending", "descending"] as const)[turn]}>
      <button type="button" onClick={() => setQuery({ sort: turns[turn + 1], page: "" })}>
        {label}
        {turn > 0 && <Icon name={turn === 1 ? "arrow-up" : "arrow-down"} size={11} />}
      </button>
    </th>
  );
}
