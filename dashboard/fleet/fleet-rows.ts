import { mostUrgentFirst } from "../../src/guard/client/agent-order.js";
import type { AgentSummary } from "../../src/guard/client/api.js";
import type { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import type { Change } from "../data/live.js";

/** The server takes 100 names, and proxies a URL of 4,000 characters. */
const MAX_NAMES = 100;
const MAX_QUERY_CHARS = 3000;

/** Worst first. Only the rows that changed are fetched, and the others stay the same objects. */
export async function loadRows(
  client: Pick<OrchestrationClient, "listAgents">,
  previous: readonly AgentSummary[] | undefined,
  change: Change,
): Promise<readonly AgentSummary[]> {
  if (previous === undefined || change === "all" || !fitsInQuery(change)) return (await client.listAgents()).agents;
  const { agents } = await client.listAgents({ agent: change });
  const changed = new Set(change);
  return [...previous.filter(({ name }) => !changed.has(name)), ...agents].sort(mostUrgentFirst);
}

function fitsInQuery(names: readonly string[]): boolean {
  if (names.length === 0 || names.length > MAX_NAMES) return false;
  return String(new URLSearchParams(names.map((name) => ["agent", name]))).length <= MAX_QUERY_CHARS;
}
