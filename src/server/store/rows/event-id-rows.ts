import { sql } from "kysely";
import { selectAnyOf } from "../statement.js";
import type { Queries, Tables } from "../tables.js";
import { batches, toText } from "./columns.js";
import { insertRows } from "./insert-rows.js";

// Most senders count their ids up. So ids that differ only in their last character share a row, with a bit for each.

type IdRow = Tables["event_ids"];

/** The order of the bits is part of the format. An id with any other ending is a stem as a whole, with the next bit. */
const ENDINGS = "0123456789abcdefghijklmnopqrstuvwxyz";
const BITS = Array.from({ length: ENDINGS.length + 1 }, (_, place) => 2 ** place);

/** An id that is there already makes the column null, which fails the statement. */
const ADD_ENDINGS = `endings = case when event_ids.endings & excluded.endings = 0
  then event_ids.endings | excluded.endings end`;

export async function knownEventIds(queries: Queries, agent: string, ids: readonly string[]): Promise<Set<string>> {
  const select = "select stem, endings from event_ids where agent = $1 and stem in";
  const stems = toRows(agent, ids).map(({ stem }) => stem);
  const rows = await selectAnyOf<Omit<IdRow, "agent">>(queries, select, toText(agent), stems);
  const known = new Set<string>();
  if (rows.length === 0) return known;
  const endingsOf = new Map(rows.map(({ stem, endings }) => [stem, endings]));
  forEachId(ids, (stem, bit, id) => {
    if (hasBit(endingsOf.get(stem) ?? 0, bit)) known.add(id);
  });
  return known;
}

export function addEventIds(queries: Queries, agent: string, ids: readonly string[]): Promise<void> {
  return insertRows(queries, "event_ids", toRows(agent, ids), { mergeBy: ["agent", "stem"], set: ADD_ENDINGS });
}

export async function deleteEventIds(queries: Queries, agent: string, ids: readonly string[]): Promise<void> {
  const stemsByEndings = new Map<number, string[]>();
  for (const { stem, endings } of toRows(agent, ids)) {
    if (stemsByEndings.get(endings)?.push(stem) === undefined) stemsByEndings.set(endings, [stem]);
  }
  for (const [endings, stems] of stemsByEndings) {
    for (const batch of batches(stems)) {
      const isTheirs = sql<boolean>`agent = ${toText(agent)} and stem in (${sql.join(batch)})`;
      await queries.deleteFrom("event_ids").where(isTheirs).where("endings", "=", endings).execute();
      const rest = sql<number>`endings - (endings & ${endings})`;
      await queries.updateTable("event_ids").set({ endings: rest }).where(isTheirs).execute();
    }
  }
}

/** An id that is given twice gets a second row, so that the database refuses it. */
function toRows(name: string, ids: readonly string[]): IdRow[] {
  const agent = toText(name);
  const rows: IdRow[] = [];
  const byStem = new Map<string, IdRow>();
  forEachId(ids, (stem, bit) => {
    let row = byStem.get(stem);
    if (row === undefined || hasBit(row.endings, bit)) {
      row = { agent, stem, endings: 0 };
      rows.push(row);
      byStem.set(stem, row);
    }
    row.endings += bit;
  });
  return rows;
}

/** `stem` is as it is stored. */
function forEachId(ids: readonly string[], visit: (stem: string, bit: number, id: string) => void): void {
  let last = "";
  let stored = "";
  for (const id of ids) {
    const place = id === "" ? -1 : ENDINGS.indexOf(id.charAt(id.length - 1));
    const stem = place === -1 ? id : id.slice(0, -1);
    if (stem !== last) [last, stored] = [stem, toText(stem)];
    visit(stored, BITS[place === -1 ? ENDINGS.length : place] as number, id);
  }
}

/** JavaScript's own operators know only 32 bits. */
function hasBit(bits: number, bit: number): boolean {
  return Math.floor(bits / bit) % 2 === 1;
}
