import type { AgentSummary } from "../../src/guard/client/api.js";
import { listIn, type Query } from "../routing/route.js";

/** As in the URL's query. */
export interface FleetFilter {
  q: string;
  status: string[];
  state: string[];
  /** A detector that has raised an unresolved incident, or `any`. */
  anomaly: string;
  /** A column, with a minus for the other way round. Empty is worst first. */
  sort: string;
}

export const SCORES = ["reliability", "efficiency", "memoryHygiene"] as const;

export const NO_FILTER: Query = { q: "", status: "", state: "", anomaly: "", page: "" };

const NAMES = new Intl.Collator(undefined, { numeric: true });
const seenAt = ({ lastSeenAt }: AgentSummary): number => Date.parse(lastSeenAt ?? "") || 0;

const ORDERS = new Map<string, (one: AgentSummary, other: AgentSummary) => number>([
  ["name", (one, other) => NAMES.compare(one.name, other.name)],
  ["seen", (one, other) => seenAt(other) - seenAt(one)],
  ...(["composite", ...SCORES] as const).map(
    (score) => [score, (one: AgentSummary, other: AgentSummary) => one.scores[score] - other.scores[score]] as const,
  ),
]);

export function filterIn(query: URLSearchParams): FleetFilter {
  const sort = query.get("sort") ?? "";
  return {
    q: query.get("q") ?? "",
    status: listIn(query, "status"),
    state: listIn(query, "state"),
    anomaly: query.get("anomaly") ?? "",
    sort: ORDERS.has(sort.replace(/^-/, "")) ? sort : "",
  };
}

export function isNarrowed({ q, status, state, anomaly }: FleetFilter): boolean {
  return q !== "" || anomaly !== "" || status.length + state.length > 0;
}

/** The rows come worst first, and ties stay so. Every word of the search must be in the name or an anomaly's type. */
export function applyFilter(rows: readonly AgentSummary[], filter: FleetFilter): AgentSummary[] {
  const { q, status, state, anomaly, sort } = filter;
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const kept = rows.filter((row) => {
    if (status.length > 0 && !status.includes(row.status)) return false;
    if (state.length > 0 && !state.includes(row.state)) return false;
    const types = anomalyTypes(row);
    if (anomaly !== "" && !(anomaly === "any" ? row.unresolvedIncidents > 0 : types.includes(anomaly))) return false;
    const text = [row.name, ...types].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const order = ORDERS.get(sort.replace(/^-/, ""));
  return order ? kept.sort(sort.startsWith("-") ? (one, other) => order(other, one) : order) : kept;
}

/** Of all that are open, and not only the worst three. */
export function anomalyTypes({ warnings }: AgentSummary): string[] {
  return warnings.filter(({ kind }) => kind === "anomaly").map(({ name }) => name);
}

export function isHalted({ state }: AgentSummary): boolean {
  return state === "suspended" || state === "failed";
}

export function needsAttention(row: AgentSummary): boolean {
  return row.status !== "healthy" || row.unresolvedIncidents > 0 || row.warnings.length > 0 || isHalted(row);
}
