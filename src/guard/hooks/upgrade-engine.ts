import type { SavedState } from "../../core/engine/state/saved-state.js";
import type { Json, JsonObject } from "../../core/events/json.js";

/** How release 0.1.0 saved a session's engine: with the open runs' largest tables beside the rest, in the same order. */
export interface ReleasedEngine {
  rest: { runs: { open: { $map: [string, JsonObject & { history: JsonObject }][] } } };
  tables: { seen: Json[]; findings: Json[] }[];
}

export function upgradeEngine({ rest, tables }: ReleasedEngine): SavedState {
  for (const [index, [, run]] of rest.runs.open.$map.entries()) {
    run.history.seen = { $table: tables[index]?.seen ?? [] };
    run.findings = { $list: tables[index]?.findings ?? [] };
  }
  return { version: 1, agent: "", state: rest };
}
