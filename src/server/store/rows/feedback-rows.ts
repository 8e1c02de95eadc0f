import type { Feedback } from "../records.js";
import { lookUp, runStatement } from "../statement.js";
import type { Queries } from "../tables.js";
import { toText } from "./columns.js";

const SAVE = `insert into feedback (agent, run, score, given_at, received_at) values ($1, $2, $3, $4, $5)
  on conflict (agent, run) do update set score = excluded.score, given_at = excluded.given_at, received_at = excluded.received_at
  where excluded.given_at >= feedback.given_at`;

export async function saveFeedback(queries: Queries, feedback: readonly Feedback[]): Promise<void> {
  for (const { agent, run, score, time, receivedAt } of feedback) {
    await runStatement(queries, SAVE, [toText(agent), toText(run), score, time, receivedAt]);
  }
}

export async function getFeedback(
  queries: Queries,
  agent: string,
  runs: readonly string[],
): Promise<Map<string, number>> {
  const found = await lookUp(queries, { table: "feedback", key: "run", value: "score" }, agent, runs);
  return new Map([...found].map(([run, score]) => [run, Number(score)]));
}
