import { groupBy } from "../../../traces/backtest/families.js";
import type { RunRow } from "../../store/records.js";
import type { Store } from "../../store/store.js";

export type ScoredRun = RunRow & { score?: number };

/** Adds each run's feedback. It is stored apart, since it may come before its run or long after it. */
export async function withScores(store: Store, rows: readonly RunRow[]): Promise<ScoredRun[]> {
  const scores = new Map<string, Map<string, number>>();
  for (const [agent, own] of groupBy(rows, ({ agent }) => agent)) {
    const ids = own.map(({ run }) => run);
    scores.set(agent, await store.getFeedback(agent, ids));
  }
  return rows.map((row) => ({ ...row, score: scores.get(row.agent)?.get(row.run) }));
}
