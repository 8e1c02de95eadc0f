import type { Severity } from "../../src/core/events/finding.js";
import { describeFilter, type SliceFilter } from "../../src/core/events/slice-filter.js";
import { listIn, type Query } from "../routing/route.js";
import { NO_SLICE, sliceIn } from "../slices/slice-query.js";

export const SEVERITIES = ["high", "medium", "low"] as const;

/** As in the URL's query, and in the API's. */
export interface FindingsFilter extends SliceFilter {
  type: string[];
  severity: Severity[];
  agent?: string;
  /** A time, or an age such as `24h`. */
  since?: string;
  until?: string;
}

export const NO_FILTER: Query = { ...NO_SLICE, type: "", severity: "", agent: "", since: "", until: "", cursor: "" };

export function filterIn(query: URLSearchParams): FindingsFilter {
  return {
    ...sliceIn(query),
    type: listIn(query, "type"),
    severity: SEVERITIES.filter((severity) => listIn(query, "severity").includes(severity)),
    agent: query.get("agent") || undefined,
    since: query.get("since") || undefined,
    until: query.get("until") || undefined,
  };
}

export function isNarrowed({ type, severity, agent, since, until, ...slice }: FindingsFilter): boolean {
  return type.length + severity.length > 0 || (agent ?? since ?? until) !== undefined || describeFilter(slice) !== "";
}
