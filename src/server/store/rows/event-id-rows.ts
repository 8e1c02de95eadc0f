import type { Answer, Entry } from "../records.js";
import { lookUp } from "../statement.js";
import type { Queries, Tables } from "../tables.js";
import { batches, fromBody, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";

export async function knownEvents(
  queries: Queries,
  agent: string,
  ids: readonly string[],
): Promise<Map<string, Answer | undefined>> {
  const found = await lookUp(queries, { table: "event_ids", key: "id", value: "coalesce(answer, '')" }, agent, ids);
  return new Map([...found].map(([id, answer]) => [id, answer === "" ? undefined : fromBody(answer)]));
}

/** An id that its agent already has fails the transaction. */
export function addEventIds(queries: Queries, entries: readonly Entry[]): Promise<void> {
  return insertRows(queries, "event_ids", toRows(entries));
}

export async function deleteEventIds(queries: Queries, entries: readonly Entry[]): Promise<void> {
  const rows = toRows(entries);
  for (const agent of new Set(rows.map((row) => row.agent))) {
    for (const ids of batches(rows.filter((row) => row.agent === agent).map(({ id }) => id))) {
      await queries.deleteFrom("event_ids").where("agent", "=", agent).where("id", "in", ids).execute();
    }
  }
}

function toRows(entries: readonly Entry[]): Tables["event_ids"][] {
  return entries.flatMap(({ agent, eventId, run, judged: { verdict, step } = {} }) => {
    if (eventId === undefined) return [];
    const answer = verdict && verdict.action !== "allow" ? JSON.stringify({ run, step, ...verdict }) : null;
    return { agent: toText(agent), id: toText(eventId), answer };
  });
}
