import type { Finding } from "../../core/events/finding.js";
import { describeFilter, filterOf, type SliceFilter } from "../../core/events/slice-filter.js";
import type { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { allPages } from "./ask-server.js";

/** The stored alarms of the runs that a filter chooses. Undefined if it chooses every run. */
export async function alarmsInSlice(
  client: OrchestrationClient,
  agent: string | undefined,
  filter: SliceFilter,
): Promise<Finding[] | undefined> {
  if (describeFilter(filter) === "") return undefined;
  return allPages((page) => client.listFindings({ ...filterOf(filter), agent, severity: ["high", "medium"], ...page }));
}
