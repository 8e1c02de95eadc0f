import { excerpt } from "../../../core/events/excerpt.js";
import type { Paged } from "../../../guard/client/api.js";
import type { SessionTurn } from "../../../guard/client/slice-api.js";
import type { RunRow } from "../../store/records.js";
import type { EntryQuery, PageQuery, Store } from "../../store/store.js";
import { FleetError } from "../fleet-error.js";
import { shownEntry } from "../stored-events.js";
import { runInfo } from "./api-shapes.js";
import { withScores } from "./scored-runs.js";

const MAX_TEXT_CHARS = 600;

/** Newest first, with the subagents among them. */
export async function sessionTurns(
  store: Store,
  agent: string,
  session: string,
  page: PageQuery,
): Promise<Paged<SessionTurn>> {
  const { items, next } = await store.listRuns({ agent, session, ...page });
  if (items.length === 0 && page.cursor === undefined) {
    throw new FleetError("not_found", `The agent "${agent}" has no session "${excerpt(session, 200)}".`);
  }
  const textIn = async (
    row: RunRow,
    type: string,
    field: string,
    keep: EntryQuery["keep"],
  ): Promise<string | undefined> => {
    const [entry] = await store.listEntries({ agent, run: row.run, types: [type], keep, limit: 1 });
    const text = entry && shownEntry(entry)[field];
    return typeof text === "string" ? excerpt(text, MAX_TEXT_CHARS) : undefined;
  };
  const turns: SessionTurn[] = [];
  for (const row of await withScores(store, items)) {
    const input =
      (await textIn(row, "run_start", "input", "oldest")) ?? (await textIn(row, "user_message", "text", "oldest"));
    const reply = row.status === "open" ? undefined : await textIn(row, "run_end", "reply", "newest");
    turns.push({ ...runInfo(row), input, reply });
  }
  return { items: turns, nextCursor: next };
}
