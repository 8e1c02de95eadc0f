import type { JSX } from "preact";
import type { AgentSummary } from "../../src/guard/client/api.js";
import { setQuery } from "../routing/navigation.js";
import { type Query, toggled } from "../routing/route.js";
import { type Look, STATE_LOOKS, STATUS_LOOKS } from "../ui/badge.js";
import { Icon } from "../ui/icon.js";
import { counted, formatCount, labelOf } from "../ui/wording.js";
import { type FleetFilter, isHalted } from "./fleet-filter.js";
import "./fleet-summary.css";

interface Tile extends Look {
  label: string;
  count: number;
  detail?: string;
  isChosen: boolean;
  /** What a click makes of the query. */
  change: Query;
}

const BANDS = ["critical", "degraded", "healthy"] as const;

/** Counts of agents, each of which is also a filter. What is happening comes before what the scores say. */
export function FleetSummary({ rows, filter }: { rows: readonly AgentSummary[]; filter: FleetFilter }): JSX.Element {
  const troubled = rows.filter(({ unresolvedIncidents }) => unresolvedIncidents > 0);
  const hasHigh = troubled.some(({ worstIncidents: [worst] }) => worst?.severity === "high");
  const halted = rows.filter(isHalted);
  const failed = halted.filter(({ state }) => state === "failed").length;
  const showsHalted = filter.state.includes("suspended") && filter.state.includes("failed");
  const troubles: Tile[] = [
    {
      label: "With incidents",
      icon: "flag",
      tone: hasHigh ? "bad" : "warn",
      count: troubled.length,
      detail: `${formatCount(troubled.reduce((sum, row) => sum + row.unresolvedIncidents, 0))} unresolved`,
      isChosen: filter.anomaly !== "",
      change: { anomaly: filter.anomaly === "" ? "any" : "" },
    },
    {
      label: "Suspended or failed",
      ...STATE_LOOKS[failed > 0 ? "failed" : "suspended"],
      count: halted.length,
      detail: failed > 0 ? `${formatCount(failed)} failed` : undefined,
      isChosen: showsHalted,
      change: { state: showsHalted ? "" : "suspended,failed" },
    },
  ];
  const bands = BANDS.map(
    (band): Tile => ({
      label: labelOf(band),
      ...STATUS_LOOKS[band],
      count: rows.filter(({ status }) => status === band).length,
      isChosen: filter.status.includes(band),
      change: { status: toggled(filter.status, band) },
    }),
  );
  return (
    <section class="fleet-summary" aria-label="Summary">
      {[troubles, bands].map((tiles) => (
        <div key={tiles.length} class="card fleet-tiles">
          {tiles.map((tile) => (
            <TileButton key={tile.label} {...tile} total={rows.length} />
          ))}
        </div>
      ))}
    </section>
  );
}

function TileButton({
  label,
  icon,
  tone,
  count,
  detail,
  isChosen,
  change,
  total,
}: Tile & { total: number }): JSX.Element {
  return (
    <button
      type="button"
      class={`fleet-tile tone-${count === 0 ? "neutral" : tone}`}
      aria-pressed={isChosen}
      title={`${formatCount(count)} of ${counted(total, "agent")}. ${isChosen ? "Remove this filter" : "Show only these"}`}
      onClick={() => setQuery({ ...change, page: "" })}
    >
      <span class="fleet-tile-label">
        <Icon name={icon} size={14} />
        <span class="truncate">{label}</span>
      </span>{" "}
      <span class="fleet-tile-figure">
        <b>{formatCount(count)}</b> <span class="fleet-tile-detail">{count > 0 && detail}</span>
      </span>
      <span class="fleet-tile-share">{count > 0 && <span style={{ width: `${(100 * count) / total}%` }} />}</span>
    </button>
  );
}
