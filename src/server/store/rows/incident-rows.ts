import { parseTime } from "../../../core/events/time.js";
import type { IncidentRow } from "../records.js";
import { lookUp } from "../statement.js";
import type { IncidentFilter, Page, PageQuery } from "../store.js";
import type { Queries } from "../tables.js";
import { fromBody, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";
import { readPage } from "./selection.js";

export function saveIncidents(queries: Queries, saved: readonly IncidentRow[]): Promise<void> {
  const rows = saved.map((row) => ({
    agent: toText(row.incident.agent),
    id: toText(row.incident.id),
    state: row.incident.state,
    seen_at: parseTime(row.incident.lastSeen) ?? row.receivedAt,
    received_at: row.receivedAt,
    body: JSON.stringify(row),
  }));
  return insertRows(queries, "incidents", rows, { replaceBy: ["id", "agent"] });
}

export async function getIncidents(queries: Queries, agent: string, ids: readonly string[]): Promise<IncidentRow[]> {
  const found = await lookUp(queries, { table: "incidents", key: "id", value: "body" }, agent, ids);
  return [...found.values()].map((body) => fromBody(body));
}

/** An id is a hash of the agent's name too, so it is enough to find an incident. */
export async function getIncident(queries: Queries, id: string): Promise<IncidentRow | undefined> {
  const row = await queries.selectFrom("incidents").select("body").where("id", "=", toText(id)).executeTakeFirst();
  return row && fromBody<IncidentRow>(row.body);
}

export async function listIncidents(queries: Queries, query: IncidentFilter & PageQuery): Promise<Page<IncidentRow>> {
  const { agent, states } = query;
  const page = await readPage(
    queries,
    { table: "incidents", equal: { agent }, anyOf: { state: states }, time: "seen_at", range: query },
    query,
  );
  return { ...page, items: page.items.map(({ body }) => fromBody(body)) };
}
