import type { Answer, Entry } from "../records.js";
import { selectAnyOf } from "../statement.js";
import type { Queries, Tables } from "../tables.js";
import { batches, fromBody, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";

type IdRow = Tables["event_ids"];

export async function knownEvents(
  queries: Queries,
  agent: string,
  ids: readonly string[],
): Promise<Map<string, Answer | undefined>> {
  const idOfColumn = new Map(ids.map((id) => [toText(id), id]));
  const select = "select id, answer from event_ids where agent = $1 and id in";
  const rows = await selectAnyOf<Omit<IdRow, "agent">>(queries, select, toText(agent), [...idOfColumn.keys()]);
  return new Map(
    rows.map(({ id, answer }) => [idOfColumn.get(id) as string, answer === null ? undefined : fromBody(answer)]),
  );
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

function toRows(entries: readonly Entry[]): IdRow[] {
  return entries.flatMap(({ agent, eventId, run, judged: { verdict, step } = {} }) => {
    if (eventId === undefined) return [];
    const answer = verdict && verdict.action !== "allow" ? JSON.stringify({ run, step, ...verdict }) : null;
    return { agent: toText(agent), id: toText(eventId), answer };
  });
}
