import type { Scores } from "../../../src/core/engine/agent/scorecard.js";
import type { ScoreHistory } from "../../../src/guard/client/api.js";
import type { OrchestrationClient } from "../../../src/guard/client/orchestration-client.js";

export interface ScorePoints {
  /** Oldest first. The first may lie before the range: it tells what held when the range began. */
  points: ScoreHistory["points"];
  /** The range holds more than was fetched. */
  isCut: boolean;
}

export const PLOTTED: (keyof Scores)[] = ["composite", "reliability", "efficiency", "memoryHygiene"];

const PAGE = 1000;
/** A day of changes at the server's pace of one every ten seconds. */
const MAX_PAGES = 9;

/** `since` is in Unix milliseconds. With `known`, the answer of an earlier call, only what is newer is fetched. */
export async function fetchScores(
  client: Pick<OrchestrationClient, "getScoreHistory">,
  agent: string,
  since: number,
  known?: ScorePoints,
): Promise<ScorePoints> {
  const last = known?.points.at(-1);
  const from = new Date(last ? Date.parse(last.time) + 1 : since);
  let points: ScoreHistory["points"] = [];
  for (let page = 0; page < MAX_PAGES; page++) {
    const older = await client.getScoreHistory(agent, { since: from, until: points[0]?.time, limit: PAGE });
    points = [...older.points, ...points];
    if (older.points.length === PAGE) continue;
    const before = last && known ? known : await client.getScoreHistory(agent, { until: from, limit: 1 });
    const all = [...before.points, ...points];
    const first = all.findLastIndex(({ time }) => Date.parse(time) <= since);
    return { points: all.slice(Math.max(0, first)), isCut: first < 0 && known?.isCut === true };
  }
  return { points, isCut: true };
}

/**
 * Columns for a chart of steps: times, then each of `PLOTTED`. A point is stored only when a score changes,
 * so the line is carried to the start of the range and on to now.
 */
export function scoreColumns(points: ScoreHistory["points"], current: Scores, since: number, now: number): number[][] {
  const timed = points.map((point) => ({ ...point, at: Math.max(since, Date.parse(point.time)) }));
  const all = [...timed, { ...current, at: Math.max(now, timed.at(-1)?.at ?? now) }];
  const rows = all.filter(({ at }, index) => at !== all[index + 1]?.at);
  return [rows.map(({ at }) => at), ...PLOTTED.map((name) => rows.map((row) => row[name]))];
}
